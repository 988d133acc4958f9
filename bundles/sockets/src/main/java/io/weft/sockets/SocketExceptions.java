package io.weft.sockets;

import io.weft.ConnectFailedException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;

/** Turns Weft's exceptions into those of the JDK's sockets. */
final class SocketExceptions {
  private SocketExceptions() {}

  static SocketException closed() {
    return new SocketException("Socket closed");
  }

  static IOException translate(IOException e) {
    return switch (e) {
      case ConnectFailedException failed ->
          switch (failed.reason()) {
            case NO_SUCH_NODE -> withCause(new UnknownHostException(e.getMessage()), e);
            case NO_PATH -> withCause(new NoRouteToHostException(e.getMessage()), e);
            case NO_SUCH_SERVICE, REFUSED -> e;
          };
      case InterruptedIOException _, SocketException _ -> e;
      case ClosedChannelException _ -> withCause(closed(), e);
      default -> new SocketException(e.getMessage(), e);
    };
  }

  static <T extends IOException> T withCause(T failure, Throwable cause) {
    failure.initCause(cause);
    return failure;
  }
}
