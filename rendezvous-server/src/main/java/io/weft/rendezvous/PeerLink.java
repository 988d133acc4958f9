package io.weft.rendezvous;

import io.weft.internal.lifecycle.Threads;
import io.weft.rendezvous.PeerMessage.Hello;
import io.weft.rendezvous.PeerMessage.News;
import io.weft.rendezvous.PeerMessage.Rewind;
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
 * The connection on which two servers exchange table updates and messages. The thread that calls
 * {@link #run} reads. The writer is a platform thread, so that keep-alives continue while
 * handshakes occupy every carrier of virtual threads.
 */
final class PeerLink {
  private static final Duration BEAT_EVERY = Duration.ofSeconds(1);
  private static final Duration SILENCE = Duration.ofSeconds(5);
  private static final Duration WRITE_LIMIT = Duration.ofSeconds(30);
  private static final int QUEUE_BYTES = 8 << 20;

  interface Inbox {
    void receive(PeerLink from, PeerMessage message) throws IOException;
  }

  final long server;

  /** Present if this server dialled the link, and so can open further connections. */
  final Optional<PeerAddress> dialled;

  /** The issued ticket of that server. */
  final String ticket;

  private final Client client;
  private final Directory directory;

  /** The other server's version of each table. Guarded by the directory. */
  private final Map<Long, Long> known;

  // Guarded by this.
  private final MessageQueue queue = new MessageQueue(QUEUE_BYTES);
  private boolean hasNews = true;

  private volatile @Nullable String dismissal;

  PeerLink(Client client, Hello theirs, Optional<PeerAddress> dialled, Directory directory) {
    this.server = theirs.server();
    this.dialled = dialled;
    this.client = client;
    this.ticket = client.credential().originId();
    this.directory = directory;
    // The reader ends the link at its next message. By then a revoked server has usually received
    // the list.
    client.onExpel(reason -> dismissal = reason);
    this.known = new HashMap<>(theirs.versions());
  }

  /** Serves the link. It never returns normally: the exception says why the link ended. */
  void run(NewsVerifier verifier, Inbox inbox) throws IOException {
    Thread writer = Threads.startDaemon("weft-rendezvous-peer", this::writeAll);
    try {
      while (!Thread.currentThread().isInterrupted()) {
        switch (next()) {
          case News news -> directory.learn(verifier.verify(news), known).ifPresent(this::offer);
          case Rewind request -> directory.rewind(request, known);
          case PeerMessage other -> inbox.receive(this, other);
        }
      }
      throw new InterruptedIOException("the rendezvous is closing");
    } finally {
      writer.interrupt();
      client.link.close();
      Threads.join(writer);
    }
  }

  private PeerMessage next() throws IOException {
    if (Instant.now().isAfter(client.credential().expires())) {
      throw new IOException("its ticket expired at " + client.credential().expires());
    }
    try {
      byte[] frame = client.receiveFrame(Deadline.after(SILENCE));
      if (dismissal != null) {
        throw new IOException(dismissal);
      }
      return PeerCodec.decode(frame);
    } catch (SocketTimeoutException e) {
      throw new SocketTimeoutException("it was silent for " + SILENCE.toSeconds() + " s");
    }
  }

  /** Queues a message of this server without waiting, unless the queue is full. */
  boolean offer(PeerMessage message) {
    return offer(MessageQueue.SERVER, message);
  }

  /**
   * Queues a message and charges it to that ticket, unless the ticket's share of the queue is full.
   */
  boolean offer(String cause, PeerMessage message) {
    byte[] encoded = message.encode();
    synchronized (this) {
      notifyAll();
      return queue.offer(cause, encoded);
    }
  }

  /** Queues a low-priority message, unless the link is busy. */
  synchronized void offerIfIdle(PeerMessage message) {
    if (queue.bytes() < QUEUE_BYTES / 8) {
      offer(message);
    }
  }

  /**
   * Queues a message that every new link also starts with. A full queue therefore ends this link.
   */
  void insist(PeerMessage message) {
    if (!offer(message)) {
      dismissal = "its queue is full";
    }
  }

  boolean isOpen() {
    return client.link.isOpen();
  }

  synchronized void noteNews() {
    hasNews = true;
    notifyAll();
  }

  /** Table updates go before queued messages, so no message overtakes its sender's registration. */
  private void writeAll() {
    try {
      Deadline nextBeat = Deadline.after(BEAT_EVERY);
      while (true) {
        List<byte[]> messages = await(nextBeat);
        for (var news = directory.news(known); news.isPresent(); news = directory.news(known)) {
          send(news.get().encode());
        }
        for (byte[] message : messages) {
          send(message);
        }
        if (nextBeat.expired()) {
          send(new PeerMessage.Beat().encode());
          nextBeat = Deadline.after(BEAT_EVERY);
        }
      }
    } catch (IOException | InterruptedException reportedByTheReader) {
      // A failed send has broken the link.
    }
  }

  private void send(byte[] message) throws IOException {
    client.send(message, Deadline.after(WRITE_LIMIT));
  }

  private synchronized List<byte[]> await(Deadline until) throws InterruptedException {
    while (queue.isEmpty() && !hasNews && !until.expired()) {
      wait(until.timeoutMillis());
    }
    hasNews = false;
    return queue.removeAll();
  }

  @Override
  public String toString() {
    return "the rendezvous at " + client;
  }
}
