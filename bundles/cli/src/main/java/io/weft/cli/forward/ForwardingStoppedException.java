package io.weft.cli.forward;

import java.io.IOException;

/**
 * A client was reset because this process stopped its service, which is not logged as a failure.
 */
final class ForwardingStoppedException extends IOException {
  private static final long serialVersionUID = 1;

  ForwardingStoppedException() {
    super("forwarding was stopped");
  }
}
