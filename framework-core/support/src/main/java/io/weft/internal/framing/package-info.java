/** Length-prefixed messages on a link. */
@NullMarked
package io.weft.internal.framing;

import org.jspecify.annotations.NullMarked;
