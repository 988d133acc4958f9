/** The tag-length-value encoding of Weft's messages. */
@NullMarked
package io.weft.support.wire;

import org.jspecify.annotations.NullMarked;
