package io.weft.runtime.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.NodeName;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.signal.SetupException;
import io.weft.support.wire.FieldWriter;
import io.weft.trust.Credential;
import io.weft.trust.Trust;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLEngine;

/**
 * The two tickets with which this node and one peer process have authenticated each other. Their
 * connections end when either expires or is revoked, and either end can renew its ticket.
 */
public final class PeerCredentials {
  private static final byte[] CONTEXT = "weft heritage\0".getBytes(UTF_8);

  private final LocalNode local;
  private final NodeName peer;
  private final List<byte[]> successionProofs;
  private volatile Trust own;

  // Changed under this. A handshake that began before a renewal still shows the former.
  private volatile Credential theirs;
  private volatile Credential former;

  /** Takes the tickets of a key exchange, and the peer's {@link #successionProofs}. */
  public PeerCredentials(
      LocalNode local, NodeName peer, Trust own, Credential theirs, List<byte[]> successionProofs) {
    this.local = local;
    this.peer = peer;
    this.own = own;
    this.theirs = theirs;
    this.former = theirs;
    this.successionProofs = successionProofs;
  }

  /** Signs the new credential with the key of each previous ticket. */
  public static List<byte[]> successionProofs(LocalNode local, Credential successor) {
    return local.keyring().former().stream()
        .map(old -> old.sign(successionStatement(successor)))
        .toList();
  }

  private static byte[] successionStatement(Credential successor) {
    return new FieldWriter(0).bytes(1, CONTEXT).bytes(2, successor.encoded().getFirst()).toBytes();
  }

  /**
   * Adopts the ticket of a later greeting with the same name and incarnation, and returns whether
   * it came from the same process. An incarnation is no secret, so the known key must have signed
   * the new ticket.
   */
  synchronized boolean merge(PeerCredentials later) {
    if (whyEnded().isPresent()) {
      return false;
    }
    if (later.theirs.equals(theirs) || later.theirs.equals(former)) {
      return true;
    }
    byte[] statement = successionStatement(later.theirs);
    boolean successor =
        later.successionProofs.stream().anyMatch(signature -> theirs.signed(statement, signature));
    if (successor) {
      renew(later.theirs);
    }
    return successor;
  }

  /** Switches to a new ticket that the peer has proved to hold. */
  public synchronized void renew(Credential next) {
    if (!next.equals(theirs)) {
      former = theirs;
      theirs = next;
    }
  }

  /** Switches to a ticket of this node that the peer has accepted. */
  public void setOwn(Trust known) {
    own = known;
  }

  public void renewSelf() {
    Trust present = local.trust();
    renew(present.ticket().credential());
    setOwn(present);
  }

  public Trust own() {
    return own;
  }

  Credential theirs() {
    return theirs;
  }

  public SSLEngine newEngine(Trust shown, boolean client) {
    return shown.engineToPeer(client, theirs, former);
  }

  /** Returns whether this node has a ticket that the peer has not accepted yet. */
  public boolean lacksRenewal() {
    return !own.equals(local.trust());
  }

  /** Returns why the two may no longer be connected: either ticket is revoked or has expired. */
  public Optional<SetupException> whyEnded() {
    return whyEnded(peer, theirs)
        .or(() -> whyEnded(local.name(), own.ticket().credential()))
        .map(why -> new SetupException(SetupException.Kind.DENIED, why));
  }

  private Optional<String> whyEnded(NodeName node, Credential ticket) {
    Instant now = Instant.now();
    if (now.isAfter(ticket.expires())) {
      return Optional.of(
          "the ticket of %s expired at %s, and the time here is %s"
              .formatted(node, ticket.expires(), now.truncatedTo(ChronoUnit.SECONDS)));
    }
    return local
        .keyring()
        .revocations()
        .whyRevoked(ticket)
        .map(why -> node + " is shut out: " + why);
  }
}
