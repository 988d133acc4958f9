/** The point-to-point protocol between ranks: connections, frames, flow control and matching. */
@NullMarked
package io.weft.mpi.p2p;

import org.jspecify.annotations.NullMarked;
