/** Text for messages and logs: escaping, JSON, patterns and spelling suggestions. */
@NullMarked
package io.weft.internal.text;

import org.jspecify.annotations.NullMarked;
