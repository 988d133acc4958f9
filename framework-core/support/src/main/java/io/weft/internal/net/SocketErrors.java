package io.weft.internal.net;

import io.weft.support.link.SocketLink;
import java.net.SocketException;

/** Classifies the failures of a {@link SocketLink} by type, since their messages are localised. */
public final class SocketErrors {
  private SocketErrors() {}

  /** Returns whether a reset caused the failure. A write after the peer's clean close is none. */
  public static boolean isReset(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause.getClass() == SocketException.class) {
        return true;
      }
    }
    return false;
  }
}
