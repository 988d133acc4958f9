package io.weft.cli.forward;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * How a bridge between a socket and a connection ended. Both are closed by then.
 *
 * @param failure the first failure, or null after a clean end
 * @param delivered whether the peer acknowledged all that the socket sent, and its clean end
 * @param brokeBeforeFirstByte whether the connection broke before anything arrived on it, which is
 *     how a peer refuses a client that it has accepted
 */
public record BridgeOutcome(
    @Nullable IOException failure, boolean delivered, boolean brokeBeforeFirstByte) {

  BridgeOutcome withFailure(IOException other) {
    return new BridgeOutcome(other, delivered, brokeBeforeFirstByte);
  }
}
