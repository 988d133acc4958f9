/** Rate-limited logging, and the audit log. */
@NullMarked
package io.weft.internal.log;

import org.jspecify.annotations.NullMarked;
