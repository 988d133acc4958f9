package io.weft.runtime.bootstrap;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.bootstrap.NameClaim;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.text.Text;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.RevocationSync;
import io.weft.runtime.signal.SetupException;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.trust.Credential;
import io.weft.trust.Renewal;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

/**
 * One connection to a rendezvous, from the claim of the node's name until it is lost. It also
 * exchanges ticket renewals and revocation lists with that server.
 */
final class Registration {
  final BlockingLink link;

  /** Names the rendezvous, for people. */
  final String where;

  /** Completes when the node has acted on the loss of this connection. */
  final CompletableFuture<Boolean> lost = new CompletableFuture<>();

  private final AtomicReference<CompletableFuture<Boolean>> nextFrame =
      new AtomicReference<>(new CompletableFuture<>());
  private final FrameReader frames;
  private final LocalNode local;
  private final Credential server;
  private final RevocationSync lists;
  private final NameClaim claim;

  /** The ticket that the server knows. Only the thread that reads the connection uses it. */
  private Ticket shown;

  /** Takes over a link on which this node has shown that ticket. */
  Registration(LocalNode local, Ticket shown, RendezvousLink dialled, long attempt) {
    this.link = new BlockingLink(dialled.link(), "the connection");
    this.local = local;
    this.shown = shown;
    this.server = dialled.server();
    this.lists = new RevocationSync(local.keyring());
    this.claim = new NameClaim(local.name(), local.incarnation(), attempt, server.site());
    this.where = "the rendezvous at " + Text.hostPort(dialled.address());
    this.frames = new FrameReader(link);
  }

  /** Waits for the answer to the claim of {@code name}. */
  BootstrapMessage.Registered awaitGrant(NodeName name) throws IOException {
    Deadline deadline = Deadline.after(BootstrapTiming.ANSWER_TIME);
    while (true) {
      switch (BootstrapMessage.decode(read(deadline))) {
        case BootstrapMessage.Registered registered -> {
          return registered;
        }
        case BootstrapMessage.Revoked revoked -> receive(revoked);
        case BootstrapMessage.Refused refused ->
            throw new SetupException(
                SetupException.Kind.DENIED, where + " refused " + name + ": " + refused.reason());
        default -> {}
      }
    }
  }

  byte[] read(Deadline deadline) throws IOException {
    byte[] frame = frames.read(deadline);
    nextFrame.getAndSet(new CompletableFuture<>()).complete(true);
    return frame;
  }

  /** Returns what completes when another frame has been read. */
  CompletableFuture<Boolean> nextFrame() {
    return nextFrame.get();
  }

  /** An interrupt that is meant for one connection must not cut a frame that all depend on. */
  void write(BootstrapMessage message) throws IOException {
    ByteBuffer frame = FrameReader.frame(message.encode());
    Deadline deadline = Deadline.after(BootstrapTiming.ANSWER_TIME);
    boolean interrupted = false;
    try {
      while (true) {
        try {
          link.write(frame, deadline);
          return;
        } catch (InterruptedIOException e) {
          if (!Thread.interrupted()) {
            throw e;
          }
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  String describeLoss(IOException cause) {
    return "lost " + where + ": " + Text.reason(cause);
  }

  BootstrapMessage.Register claim() {
    return claim.register(shown);
  }

  void receive(BootstrapMessage.Revoked revoked) {
    lists.receive(revoked.list());
  }

  /**
   * Returns the ticket updates to send. A new ticket goes first, since a list may revoke the old
   * one.
   */
  List<BootstrapMessage> ticketUpdates() {
    List<BootstrapMessage> updates = new ArrayList<>();
    Ticket present = local.ticket();
    if (!present.equals(shown)) {
      shown = present;
      byte[] binding = Renewal.binding(server, local.name(), local.incarnation());
      updates.add(new BootstrapMessage.Renew(Renewal.of(present, binding), claim.sign(present)));
    }
    lists.unsent().forEach(list -> updates.add(new BootstrapMessage.Revoked(list)));
    return updates;
  }

  /** Throws if the ticket that the server showed has ended. Rejoining finds any new one. */
  void checkServer() throws IOException {
    if (Instant.now().isAfter(server.expires())) {
      throw new IOException("the ticket that it showed expired at " + server.expires());
    }
    Optional<String> revoked = local.keyring().revocations().whyRevoked(server);
    if (revoked.isPresent()) {
      throw new IOException("its " + revoked.get());
    }
  }
}
