/** The encoding that all of Weft's messages share, and their framing on a link. */
@NullMarked
package io.weft.support.wire;

import org.jspecify.annotations.NullMarked;
