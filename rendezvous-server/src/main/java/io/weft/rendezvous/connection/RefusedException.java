package io.weft.rendezvous.connection;

import java.io.IOException;

/** Rejects or drops a client. The message is sent to that client. */
public final class RefusedException extends IOException {
  private static final long serialVersionUID = 1;

  public RefusedException(String reason) {
    super(reason);
  }
}
