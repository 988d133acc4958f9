package io.weft.cli.forward;

import io.weft.internal.files.UnixFile;
import io.weft.internal.log.AuditLog;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import io.weft.support.foreign.Library;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides who may call a local port of {@code forward}, {@code proxy} or {@code --http}: on
 * loopback only this process's Unix user, unless the port is shared. It is safe for many threads.
 */
public final class LocalUserCheck {
  private static final int PROBE_TIMEOUT_MILLIS = 5000;

  private final boolean shared;
  private final @Nullable SockDiag sockets;
  private final Optional<AuditLog> audit;
  private final FailureLog log;

  /**
   * Makes the check for a port that is about to be opened.
   *
   * @param sink gets refusals, and a warning now if this system cannot identify callers
   */
  public LocalUserCheck(
      SocketAddress address, boolean shared, Optional<AuditLog> audit, Consumer<String> sink) {
    this.shared = shared;
    this.audit = audit;
    this.log = new FailureLog(sink);
    SockDiag working = null;
    if (!shared
        && address instanceof InetSocketAddress tcp
        && tcp.getAddress().isLoopbackAddress()) {
      try {
        working = probe(tcp.getAddress());
      } catch (IOException e) {
        sink.accept(
            "warning: this system cannot tell which user calls a local port (%s), so every user of this host is served"
                .formatted(Text.reason(e)));
      }
    }
    this.sockets = working;
  }

  /** Looks up a connection of this process, which also links the calls before a caller comes. */
  private static SockDiag probe(InetAddress loopback) throws IOException {
    Optional<String> unsupported = Library.whyUnsupported();
    if (unsupported.isPresent()) {
      throw new IOException(unsupported.get());
    }
    SockDiag sockets = new SockDiag();
    try (ServerSocket server = new ServerSocket(0, 0, loopback);
        Socket own = new Socket(Proxy.NO_PROXY)) {
      InetSocketAddress to = new InetSocketAddress(loopback, server.getLocalPort());
      own.connect(to, PROBE_TIMEOUT_MILLIS);
      OptionalInt uid = sockets.owner((InetSocketAddress) own.getLocalSocketAddress(), to);
      if (uid.isEmpty() || !uid.equals(UnixFile.ownUid())) {
        throw new IOException("sock_diag does not show this process's own socket");
      }
    }
    return sockets;
  }

  boolean isShared() {
    return shared;
  }

  FailureLog log() {
    return log;
  }

  /**
   * Returns why a caller is refused, which it has then logged and audited. Call it as soon as the
   * connection is accepted, since the kernel forgets the owner of a closed socket.
   */
  public Optional<String> whyRefused(SocketAddress client, SocketAddress port) {
    if (sockets == null
        || !(client instanceof InetSocketAddress from && port instanceof InetSocketAddress to)) {
      return Optional.empty();
    }
    OptionalInt uid = OptionalInt.empty();
    String who;
    try {
      uid = sockets.owner(from, to);
      if (uid.equals(UnixFile.ownUid())) {
        return Optional.empty();
      }
      who =
          uid.isPresent()
              ? "has uid " + Integer.toUnsignedString(uid.getAsInt())
              : "closed its socket before its user was known";
    } catch (IOException e) {
      who = "cannot be identified (" + Text.reason(e) + ")";
    }
    String reason =
        "%s serves only its own Unix user, and the caller %s; to serve every user, start it with --shared"
            .formatted(Text.hostPort(to), who);
    Json details =
        new Json()
            .put("from", Text.hostPort(from))
            .put("to", Text.hostPort(to))
            .put("uid", uid.isPresent() ? Integer.toUnsignedLong(uid.getAsInt()) : null);
    audit.ifPresent(file -> file.writeRefusal(details, reason));
    log.add("refused a caller: " + reason);
    return Optional.of(reason);
  }
}
