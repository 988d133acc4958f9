/** Control channels between nodes: their handshake, framing and keep-alive. */
@NullMarked
package io.weft.runtime.control;

import org.jspecify.annotations.NullMarked;
