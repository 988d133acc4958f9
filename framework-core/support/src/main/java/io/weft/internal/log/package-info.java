/** Rate-limited logging. */
@NullMarked
package io.weft.internal.log;

import org.jspecify.annotations.NullMarked;
