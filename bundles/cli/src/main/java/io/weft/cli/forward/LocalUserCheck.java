package io.weft.cli.forward;

import io.weft.internal.audit.AuditLog;
import io.weft.internal.files.UnixFile;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides who may connect to a local port of {@code forward}, {@code proxy} or {@code --http}. A
 * loopback port admits only this process's Unix user, unless it is shared. Thread-safe.
 */
public final class LocalUserCheck {
  /** A client of another or an unknown user. {@code failure} is set if the look-up failed. */
  record Refusal(
      InetSocketAddress from,
      InetSocketAddress to,
      OptionalInt uid,
      @Nullable IOException failure) {}

  private final boolean shared;
  private final @Nullable ClientOwners owners;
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
    ClientOwners working = null;
    if (!shared
        && address instanceof InetSocketAddress tcp
        && tcp.getAddress().isLoopbackAddress()) {
      try {
        working = new ClientOwners(SockDiag.shared());
      } catch (IOException e) {
        sink.accept(
            "warning: this system cannot tell which user connects to a local port (%s), so every user of this host is served"
                .formatted(Text.reason(e)));
      }
    }
    this.owners = working;
  }

  boolean isShared() {
    return shared;
  }

  FailureLog log() {
    return log;
  }

  /** Looks the client up and reports a refusal. Returns its reason. */
  public Optional<String> whyRefused(SocketAddress client, SocketAddress port) {
    return check(client, port).map(this::report);
  }

  /**
   * Looks up the client's user, and does nothing else. Call it as soon as the connection is
   * accepted, because the kernel forgets the owner of a closed socket.
   */
  Optional<Refusal> check(SocketAddress client, SocketAddress port) {
    if (owners == null
        || !(client instanceof InetSocketAddress from && port instanceof InetSocketAddress to)) {
      return Optional.empty();
    }
    try {
      OptionalInt uid = owners.of(from, to);
      return uid.equals(UnixFile.ownUid())
          ? Optional.empty()
          : Optional.of(new Refusal(from, to, uid, null));
    } catch (IOException e) {
      return Optional.of(new Refusal(from, to, OptionalInt.empty(), e));
    }
  }

  /** Writes a refusal to the log and the audit log, and returns its reason. */
  String report(Refusal refusal) {
    Long uid = refusal.uid.isPresent() ? Integer.toUnsignedLong(refusal.uid.getAsInt()) : null;
    String who = uid != null ? "has uid " + uid : "closed its socket before its user was known";
    if (refusal.failure != null) {
      who = "cannot be identified (" + Text.reason(refusal.failure) + ")";
    }
    String reason =
        "%s serves only its own Unix user, and the client %s; to serve every user, start it with --shared"
            .formatted(Text.hostPort(refusal.to), who);
    Json details =
        new Json()
            .put("from", Text.hostPort(refusal.from))
            .put("to", Text.hostPort(refusal.to))
            .put("uid", uid);
    audit.ifPresent(file -> file.writeRefusal(details, reason));
    log.add("refused a client: " + reason);
    return reason;
  }
}
