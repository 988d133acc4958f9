package io.weft.runtime;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;

/** One connection of a {@link BootstrapChannel}, from the claim of a name until it is lost. */
final class Registration {

  final BlockingLink link;
  final ServerTalk tickets;

  /** Names the rendezvous, for people. */
  final String where;

  private final FrameReader frames;

  /** Takes over a link on which this node has shown that ticket. */
  Registration(LocalNode local, Ticket shown, RendezvousDialler.Dialled dialled, long attempt) {
    this.link = new BlockingLink(dialled.link(), "the connection");
    this.tickets = new ServerTalk(local, shown, dialled.server(), attempt);
    this.where = "the rendezvous at " + Text.hostPort(dialled.address());
    this.frames = new FrameReader(link);
  }

  /** Waits for the answer to the claim of {@code name}, and returns where the node is seen. */
  InetAddress awaitGrant(NodeName name) throws IOException {
    Deadline deadline = Deadline.after(BootstrapTiming.ANSWER_TIME);
    while (true) {
      switch (BootstrapMessage.decode(read(deadline))) {
        case BootstrapMessage.Registered registered -> {
          return registered.observed().getAddress();
        }
        case BootstrapMessage.Revoked revoked -> tickets.receive(revoked);
        case BootstrapMessage.Refused refused ->
            throw new Refusal(
                Refusal.Kind.DENIED, where + " refused " + name + ": " + refused.reason());
        default -> {}
      }
    }
  }

  byte[] read(Deadline deadline) throws IOException {
    return frames.read(deadline);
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
}
