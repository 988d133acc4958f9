/** Acknowledges received bytes, so that a closing writer learns of any loss. */
@NullMarked
package io.weft.runtime.delivery;

import org.jspecify.annotations.NullMarked;
