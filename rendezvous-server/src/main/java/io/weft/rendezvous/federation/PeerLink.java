package io.weft.rendezvous.federation;

import io.weft.internal.lifecycle.Threads;
import io.weft.rendezvous.connection.FairMessageQueue;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.rendezvous.federation.ServerMessage.Hello;
import io.weft.rendezvous.federation.ServerMessage.Resend;
import io.weft.rendezvous.federation.ServerMessage.TableUpdate;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The connection on which two servers exchange table updates and messages. The platform thread that
 * calls {@link #run} reads, and another writes. So the link is served while handshakes occupy every
 * carrier of virtual threads, and a full heap cannot leave it open with no reader.
 */
public final class PeerLink {
  private static final Duration KEEP_ALIVE_INTERVAL = Duration.ofSeconds(1);
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration WRITE_TIMEOUT = Duration.ofSeconds(30);
  private static final int QUEUE_BYTES = 8 << 20;

  public interface Handler {
    void receive(PeerLink from, ServerMessage message) throws IOException;
  }

  final long server;

  /** Present if this server dialled the link, and so can open further connections. */
  public final Optional<PeerDialer> dialled;

  /** The issued ticket of that server. */
  public final String ticket;

  private final TlsConnection client;
  private final Directory directory;

  /** The other server's version of each table. Guarded by the directory. */
  private final Map<Long, Long> known;

  // Guarded by this.
  private final FairMessageQueue queue = new FairMessageQueue(QUEUE_BYTES);
  private boolean hasUpdates = true;

  private volatile @Nullable String closeReason;

  public PeerLink(
      TlsConnection client, Hello theirs, Optional<PeerDialer> dialled, Directory directory) {
    this.server = theirs.server();
    this.dialled = dialled;
    this.client = client;
    this.ticket = client.credential().originId();
    this.directory = directory;
    // The reader ends the link at its next message. By then a revoked server has usually received
    // the list.
    client.onDisconnect(reason -> closeReason = reason);
    this.known = new HashMap<>(theirs.versions());
  }

  /** Serves the link. It never returns normally: the exception says why the link ended. */
  public void run(UpdateVerifier verifier, Handler handler) throws IOException {
    Thread writer = Threads.startDaemon("weft-rendezvous-peer", this::writeAll);
    try {
      while (!Thread.currentThread().isInterrupted()) {
        switch (next()) {
          case TableUpdate update ->
              directory.apply(verifier.verify(update), known).ifPresent(this::offer);
          case Resend request -> directory.resend(request, known);
          case ServerMessage other -> handler.receive(this, other);
        }
      }
      throw new InterruptedIOException("the rendezvous is closing");
    } finally {
      writer.interrupt();
      client.link.close();
      Threads.join(writer);
    }
  }

  private ServerMessage next() throws IOException {
    if (Instant.now().isAfter(client.credential().expires())) {
      throw new IOException("its ticket expired at " + client.credential().expires());
    }
    try {
      byte[] frame = client.receiveFrame(Deadline.after(READ_TIMEOUT));
      if (closeReason != null) {
        throw new IOException(closeReason);
      }
      return ServerMessageCodec.decode(frame);
    } catch (SocketTimeoutException e) {
      throw new SocketTimeoutException("it was silent for " + READ_TIMEOUT.toSeconds() + " s");
    }
  }

  /** Queues a message of this server without waiting, unless the queue is full. */
  public boolean offer(ServerMessage message) {
    return offer(FairMessageQueue.SERVER, message);
  }

  /** Queues a message, unless that ticket's share of the queue is full. */
  public boolean offer(String chargedTicket, ServerMessage message) {
    byte[] encoded = message.encode();
    synchronized (this) {
      notifyAll();
      return queue.offer(chargedTicket, encoded);
    }
  }

  /** Queues a low-priority message, unless the link is busy. */
  public synchronized void offerIfIdle(ServerMessage message) {
    if (queue.bytes() < QUEUE_BYTES / 8) {
      offer(message);
    }
  }

  /** Queues a message, or ends the link if the queue is full. A new link sends it again. */
  public void offerOrClose(ServerMessage message) {
    if (!offer(message)) {
      closeReason = "its queue is full";
    }
  }

  public boolean isOpen() {
    return client.link.isOpen();
  }

  synchronized void notifyUpdates() {
    hasUpdates = true;
    notifyAll();
  }

  /** Table updates go before queued messages, so no message overtakes its sender's registration. */
  private void writeAll() {
    try {
      Deadline nextKeepAlive = Deadline.after(KEEP_ALIVE_INTERVAL);
      while (true) {
        List<byte[]> messages = await(nextKeepAlive);
        for (var update = directory.nextUpdate(known);
            update.isPresent();
            update = directory.nextUpdate(known)) {
          send(update.get().encode());
        }
        for (byte[] message : messages) {
          send(message);
        }
        if (nextKeepAlive.expired()) {
          send(new ServerMessage.KeepAlive().encode());
          nextKeepAlive = Deadline.after(KEEP_ALIVE_INTERVAL);
        }
      }
    } catch (IOException | InterruptedException reportedByTheReader) {
      // A failed send has broken the link.
    }
  }

  private void send(byte[] message) throws IOException {
    client.send(message, Deadline.after(WRITE_TIMEOUT));
  }

  private synchronized List<byte[]> await(Deadline until) throws InterruptedException {
    while (queue.isEmpty() && !hasUpdates && !until.expired()) {
      wait(until.timeoutMillis());
    }
    hasUpdates = false;
    return queue.removeAll();
  }

  @Override
  public String toString() {
    return "the rendezvous at " + client;
  }
}
