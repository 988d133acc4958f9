package io.weft.cli;

import io.weft.Connection;
import io.weft.cli.agent.Connector;
import io.weft.cli.forward.DeliveryReceipts;
import io.weft.cli.shell.Posix;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.launcher.FelixLauncher;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** Copies standard input to a connection and the connection to standard output. */
final class StandardStreams {
  static final String HELP =
      "The end of the input half-closes the connection, and replies still arrive. It ends when both"
          + " directions have, or when the peer's has and the input is a terminal or the peer has"
          + " left. It exits with 1 unless all of the input was delivered.";

  private static final Log LOG = Log.named("io.weft.cli");
  private static final int BUFFER_BYTES = 256 << 10;

  private final PeerMonitor monitor;
  private final Connection connection;
  private final DeliveryReceipts receipts;
  private final Posix posix;

  /** Completes when nothing more will be sent. */
  private final CompletableFuture<Boolean> sent = new CompletableFuture<>();

  /** Whether input has been read that the connection has not taken yet. */
  private volatile boolean writing;

  private volatile boolean wrote;
  private volatile boolean halfClosed;
  private boolean received;

  StandardStreams(Connector node, Connection connection, DeliveryReceipts receipts, Posix posix) {
    this.monitor = new PeerMonitor(node, connection.peer());
    this.connection = connection;
    this.receipts = receipts;
    this.posix = posix;
  }

  /** Copies until both directions have ended, and closes the connection. */
  void copy() throws IOException, InterruptedException {
    // An orderly exit would close the connection cleanly, and Ctrl-C also ends the program that
    // supplies the input. Either would make a truncated stream look complete.
    FelixLauncher.removeTemporaryFolders();
    posix.restoreDefaultSignals();
    LOG.debug("connected to " + connection.peer() + " over " + connection.assembly());
    boolean clean = false;
    try {
      Threads.startDaemon("weft-input", this::send);
      receive();
      receipts.send();
      if (!sent.isDone()) {
        stopSendingWhenPeerLeaves();
      }
      sent.get();
      monitor.checkReachable();
      clean = true;
    } catch (ExecutionException e) {
      throw new IOException(Text.reason(e.getCause() == null ? e : e.getCause()), e);
    } finally {
      if (clean) {
        connection.close();
      } else {
        connection.abort();
      }
    }
    CompletableFuture<Boolean> delivered = connection.delivered();
    LOG.debug("waiting for " + connection.peer() + " to confirm the input");
    boolean confirmed = receipts.await();
    if (!delivered.join() && !confirmed && (wrote || halfClosed)) {
      throw new IOException(
          connection.peer() + " closed, or the path to it broke, before it had all the input");
    }
    if (wrote) {
      receipts.checkNegotiated();
    }
  }

  /** Returns whether {@link #copy} got a byte or the end of the stream from the peer. */
  boolean received() {
    return received;
  }

  private void receive() throws IOException, InterruptedException, ExecutionException {
    FileChannel output = new FileOutputStream(FileDescriptor.out).getChannel();
    ByteBuffer buffer = ByteBuffer.allocateDirect(BUFFER_BYTES);
    while (read(buffer.clear()) >= 0) {
      try {
        for (buffer.flip(); buffer.hasRemaining(); ) {
          if (output.write(buffer) == 0) {
            Thread.sleep(1); // Another program has left the descriptor non-blocking.
          }
        }
      } catch (IOException e) {
        throw outputFailed(e);
      }
    }
    // Closing lets the next program of a pipeline see the end while this one still sends.
    try (output) {
      // NFS reports a full disk only now, and the sender may delete its copy after the receipt.
      if (Files.isRegularFile(Path.of("/dev/stdout"))) {
        output.force(false);
      }
    } catch (IOException e) {
      throw outputFailed(e);
    }
  }

  private static IOException outputFailed(IOException cause) {
    return new IOException("cannot write to standard output: " + Text.reason(cause), cause);
  }

  private int read(ByteBuffer buffer) throws IOException, InterruptedException, ExecutionException {
    try {
      int count = connection.read(buffer);
      received = true;
      return count;
    } catch (IOException e) {
      if (!connection.isOpen() && sent.isCompletedExceptionally()) {
        sent.get(); // The sending thread aborted the connection, and has the cause.
      }
      throw e;
    }
  }

  /** After a failed write the connection stays open, since a reply may still wait to be read. */
  private void send() {
    FileChannel input = new FileInputStream(FileDescriptor.in).getChannel();
    ByteBuffer buffer = ByteBuffer.allocateDirect(BUFFER_BYTES);
    try {
      while (fill(input, buffer)) {
        writing = true;
        wrote = true;
        connection.write(buffer);
        writing = false;
      }
    } catch (IOException | InterruptedException e) {
      sent.completeExceptionally(e);
      return;
    }
    try {
      connection.shutdownOutput();
      halfClosed = true;
    } catch (IOException e) {
      // All input was written. The reading thread finds out whether the peer closed or failed.
      LOG.debug("could not half-close", e);
    }
    sent.complete(true);
  }

  private boolean fill(FileChannel input, ByteBuffer buffer)
      throws IOException, InterruptedException {
    try {
      int count;
      while ((count = input.read(buffer.clear())) == 0) {
        Thread.sleep(1); // Another program has left the descriptor non-blocking.
      }
      buffer.flip();
      return count > 0;
    } catch (IOException e) {
      IOException failure = new IOException("cannot read standard input: " + Text.reason(e), e);
      sent.completeExceptionally(failure);
      connection.abort();
      throw failure;
    }
  }

  /**
   * The peer has ended its stream, but may still be reading. Input from a terminal is treated as
   * finished. A program may still reply, so its input is sent until the peer's node leaves.
   */
  private void stopSendingWhenPeerLeaves() {
    if (posix.inputIsTerminal() && !writing) {
      sent.complete(true);
    } else {
      Threads.startDaemon("weft-peer-watch", this::watchPeer);
    }
  }

  private void watchPeer() {
    try {
      monitor.awaitDeparture();
      while (writing && !sent.isDone()) {
        Thread.sleep(10); // That write is about to fail, and its failure is the outcome.
      }
      sent.complete(true);
    } catch (IOException | InterruptedException e) {
      sent.completeExceptionally(e);
    }
  }
}
