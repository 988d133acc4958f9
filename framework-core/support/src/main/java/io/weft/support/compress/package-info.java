/** The framing of compressing filters, and the decision when to compress. */
@NullMarked
package io.weft.support.compress;

import org.jspecify.annotations.NullMarked;
