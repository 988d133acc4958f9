package io.weft.rendezvous;

import java.io.IOException;

/** A client is turned away or dropped, for a reason that it is told. */
final class Refusal extends IOException {
  private static final long serialVersionUID = 1;

  Refusal(String reason) {
    super(reason);
  }
}
