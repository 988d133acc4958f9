/** What compressing filters share: the framing, and the choice of when to compress. */
@NullMarked
package io.weft.support.compress;

import org.jspecify.annotations.NullMarked;
