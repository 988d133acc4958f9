package io.weft.mpi.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.codec.Sha256;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * The loopback port on which the launcher of a private grid serves its ranks, so that it need not
 * be a node. A caller first sends a hash of the grid's ticket, which only the job's processes have.
 */
final class LauncherPort implements Closeable {
  private static final String HOST = "127.0.0.1";
  private static final String PREFIX = HOST + ":";
  private static final int CONNECT_TIMEOUT_MILLIS = 30_000;
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(100);

  /** How many callers may owe their proof, beyond one for each rank. */
  static final int SPARE_CONNECTIONS = 64;

  private static final Executor WRITERS = task -> Threads.startVirtual("weft-job-write", task);

  private final ServerSocket server = new ServerSocket();

  /** Callers that have not given their proof, oldest first. Guarded by itself. */
  private final SequencedSet<Socket> unproven = new LinkedHashSet<>();

  private final byte[] proof;
  private final int limit;

  /** Listens for that many ranks. */
  LauncherPort(String ticket, int ranks) throws IOException {
    this.proof = proof(ticket);
    this.limit = ranks + SPARE_CONNECTIONS;
    try {
      server.bind(new InetSocketAddress(InetAddress.ofLiteral(HOST), 0), limit);
    } catch (IOException e) {
      server.close();
      throw e;
    }
  }

  /** Returns the value of {@link RankRange#LAUNCHER} that leads here. */
  String address() {
    return PREFIX + server.getLocalPort();
  }

  /** Tells whether a value of {@link RankRange#LAUNCHER} is such an address, and no node's name. */
  static boolean isAddress(String launcher) {
    return launcher.startsWith(PREFIX);
  }

  /** Connects a rank to its launcher. */
  static CoordinatorTransport dial(String address, String ticket) throws IOException {
    int port = Integer.parseInt(address.substring(PREFIX.length()));
    Socket socket = new Socket(Proxy.NO_PROXY);
    try {
      socket.connect(
          new InetSocketAddress(InetAddress.ofLiteral(HOST), port), CONNECT_TIMEOUT_MILLIS);
      socket.getOutputStream().write(proof(ticket));
      return new SocketTransport(socket, "the launcher", new byte[0], () -> {});
    } catch (IOException e) {
      socket.close();
      throw new IOException("cannot reach weft mpirun at " + address + ": " + e.getMessage(), e);
    }
  }

  /** Waits for a caller, whose first read checks its proof. One thread calls it. */
  CoordinatorTransport accept() throws IOException {
    while (true) {
      Socket socket;
      try {
        socket = server.accept();
      } catch (IOException e) {
        if (server.isClosed()) {
          throw e;
        }
        Threads.sleep(PAUSE_AFTER_FAILURE); // A shortage of descriptors passes.
        continue;
      }
      expectProof(socket);
      try {
        return new SocketTransport(socket, "the rank", proof, () -> proven(socket));
      } catch (IOException resetAlready) {
        Resources.closeQuietly(socket);
      }
    }
  }

  /** The oldest caller makes room, since a rank sends its proof at once. */
  private void expectProof(Socket socket) {
    synchronized (unproven) {
      unproven.addLast(socket);
      if (unproven.size() > limit) {
        Resources.closeQuietly(unproven.removeFirst());
      }
    }
  }

  private void proven(Socket socket) {
    synchronized (unproven) {
      unproven.remove(socket);
    }
  }

  /** Stops listening. The connections stay open. */
  @Override
  public void close() throws IOException {
    server.close();
  }

  private static byte[] proof(String ticket) {
    return Sha256.create().digest(("weft mpirun\0" + ticket).getBytes(UTF_8));
  }

  private static final class SocketTransport implements CoordinatorTransport {
    private final Socket socket;
    private final InputStream input;
    private final String peer;
    private final Runnable onProof;
    private byte[] proofDue;
    private CompletableFuture<?> written = CompletableFuture.completedFuture(null);

    SocketTransport(Socket socket, String peer, byte[] proofDue, Runnable onProof)
        throws IOException {
      socket.setTcpNoDelay(true);
      this.socket = socket;
      this.input = socket.getInputStream();
      this.peer = peer;
      this.proofDue = proofDue;
      this.onProof = onProof;
    }

    @Override
    public String peer() {
      return peer;
    }

    @Override
    public String peerOwner() {
      return "this job";
    }

    @Override
    public InputStream input() {
      return input;
    }

    @Override
    public void beginRead(Duration timeout) throws IOException {
      socket.setSoTimeout(Math.toIntExact(timeout.toMillis()));
      if (!MessageDigest.isEqual(input.readNBytes(proofDue.length), proofDue)) {
        throw new ProtocolException("the caller does not have the ticket of this job");
      }
      proofDue = new byte[0];
      onProof.run();
    }

    @Override
    public CompletableFuture<?> write(byte[] bytes) {
      written = written.thenRunAsync(() -> writeNow(bytes), WRITERS);
      return written;
    }

    private void writeNow(byte[] bytes) {
      try {
        socket.getOutputStream().write(bytes);
      } catch (IOException peerGone) {
        // The reader finds that too, after the messages that the peer has left.
      }
    }

    @Override
    public CompletableFuture<?> close() {
      abort(); // On loopback, the kernel delivers what it has taken.
      return CompletableFuture.completedFuture(null);
    }

    @Override
    public void abort() {
      Resources.closeQuietly(socket);
    }
  }
}
