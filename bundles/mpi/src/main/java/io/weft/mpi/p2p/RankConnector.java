package io.weft.mpi.p2p;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.mpi.job.Job;
import io.weft.mpi.job.RankLocation;
import io.weft.mpi.progress.ProgressEngine;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Opens one connection for each pair of ranks, on first use and in the background. The dialling end
 * sends a hello and the other end answers. If both dial at once, the connection from the node name
 * that sorts first is kept.
 *
 * <pre>
 * "WMPI"    byte version    byte 1 if little-endian    byte 1 to keep the connection, 0 to drop it
 * </pre>
 */
final class RankConnector {
  private static final int MAGIC = 0x574d5049;
  private static final byte VERSION = 2;
  private static final byte ORDER =
      (byte) (ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN) ? 1 : 0);
  private static final int HELLO_BYTES = 7;
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final int MAX_HANDSHAKES = 4096;

  /**
   * Ranks of one host share its cores. If each dialled all others at once, every handshake would
   * take as long as all of them together, and time out.
   */
  private static final int MAX_DIALS_ON_HOST = 2;

  private final ProgressEngine progress;
  private final PeerFailureHandler failures;
  private final Job job;
  private final Semaphore handshakes = new Semaphore(MAX_HANDSHAKES);
  private final Semaphore dialsOnHost = new Semaphore(MAX_DIALS_ON_HOST, /* fair= */ true);

  /** Interrupts each thread that is making a connection. */
  private final CleanupStack threads = new CleanupStack();

  private volatile boolean closed;

  /** Waits until the process of a node is known to this rank. */
  interface PeerLookup {
    RankPeer await(String node, Duration timeout) throws IOException;
  }

  RankConnector(Job job, ProgressEngine progress, PeerFailureHandler failures) {
    this.progress = progress;
    this.failures = failures;
    this.job = job;
  }

  void listen(PeerLookup peers) {
    threads.startThread(
        "weft-mpi-accept",
        () -> {
          try {
            while (true) {
              Connection caller = job.listener().accept();
              if (handshakes.tryAcquire()) {
                threads.startThread("weft-mpi-answer", () -> answer(caller, peers));
              } else {
                caller.abort();
              }
            }
          } catch (IOException ended) {
            // The engine or the job has closed.
          }
        });
  }

  /** Dials a peer, unless that is under way. The caller holds the engine's lock. */
  void connect(RankPeer peer) {
    if (!peer.connecting) {
      peer.connecting = true;
      threads.startThread("weft-mpi-dial", () -> dial(peer));
    }
  }

  private void dial(RankPeer peer) {
    Connection connection = null;
    try {
      connection = isOnThisHost(peer.location()) ? openInTurn(peer) : open(peer);
      if (connection == null) {
        return;
      }
      sendHello(connection, true);
      if (readHello(connection)) {
        attach(peer, connection);
      } else {
        connection.close();
      }
    } catch (IOException e) {
      if (connection != null) {
        connection.abort();
      }
      lose(peer, new IOException(Text.reason(e), e));
    }
  }

  boolean isOnThisHost(RankLocation there) {
    RankLocation here = job.locations().get(job.rank());
    return there.host().equals(here.host()) && there.site().equals(here.site());
  }

  /** Returns null if the peer has connected, or failed, while this waited for its turn. */
  private @Nullable Connection openInTurn(RankPeer peer) throws IOException {
    try {
      dialsOnHost.acquire();
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
    try {
      boolean needed = progress.getLocked(() -> peer.connection == null && peer.failure == null);
      return needed ? open(peer) : null;
    } finally {
      dialsOnHost.release();
    }
  }

  private Connection open(RankPeer peer) throws IOException {
    ConnectOptions options = ConnectOptions.DEFAULTS.withTimeout(TIMEOUT);
    return job.access().connect(job.node(), peer.location().node(), Job.SERVICE, options);
  }

  private void answer(Connection caller, PeerLookup peers) {
    RankPeer kept = null;
    try {
      readHello(caller);
      // A rank of another job may learn of this one first. Any other node is refused.
      RankPeer peer = peers.await(caller.peer(), TIMEOUT);
      kept = progress.getLocked(() -> claim(peer)) ? peer : null;
      sendHello(caller, kept != null);
      if (kept != null) {
        attach(peer, caller);
      } else {
        caller.close();
      }
    } catch (IOException e) {
      caller.abort();
      if (kept != null) {
        lose(kept, e);
      }
    } finally {
      handshakes.release();
    }
  }

  /** Fails a peer, unless the connection in the other direction has been set up. */
  private void lose(RankPeer peer, IOException cause) {
    progress.runLocked(
        () -> {
          if (peer.connection == null) {
            failures.lose(peer, cause);
          }
        });
  }

  private boolean claim(RankPeer peer) {
    boolean keep =
        peer.connection == null
            && (!peer.connecting || peer.location().node().compareTo(job.node().name()) < 0);
    peer.connecting = true;
    return keep;
  }

  private void attach(RankPeer peer, Connection connection) {
    progress.runLocked(
        () -> {
          if (closed || peer.failure != null || peer.connection != null) {
            connection.abort();
          } else {
            peer.attach(connection);
          }
        });
  }

  static void sendHello(Connection connection, boolean keep) throws IOException {
    connection.write(
        ByteBuffer.allocate(HELLO_BYTES)
            .putInt(MAGIC)
            .put(VERSION)
            .put(ORDER)
            .put((byte) (keep ? 1 : 0))
            .flip());
  }

  static boolean readHello(Connection connection) throws IOException {
    connection.setReadTimeout(TIMEOUT.plus(TIMEOUT));
    ByteBuffer hello = ByteBuffer.wrap(connection.inputStream().readNBytes(HELLO_BYTES));
    if (hello.remaining() < HELLO_BYTES || hello.getInt() != MAGIC) {
      throw new ProtocolException("its hello is not that of an MPI rank");
    }
    byte version = hello.get();
    if (version != VERSION || hello.get() != ORDER) {
      sendHello(connection, false);
      throw new ProtocolException(
          version != VERSION
              ? "it speaks version " + version + " of the MPI protocol, and this rank " + VERSION
              : "its host has the other byte order");
    }
    return hello.get() == 1;
  }

  void close() {
    closed = true;
    threads.close();
  }
}
