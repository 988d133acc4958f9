package io.weft.rendezvous;

import java.io.IOException;

/** Rejects or drops a client. The message is sent to that client. */
final class Refusal extends IOException {
  private static final long serialVersionUID = 1;

  Refusal(String reason) {
    super(reason);
  }
}
