package io.weft.cli.exec;

import io.weft.Connection;
import io.weft.cli.shell.ConsoleLog;
import io.weft.cli.shell.PosixSignal;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The caller's end of one command. Any thread may send a signal or a window size. */
final class ExecClient implements StreamObserver {
  /** After this much input and output, they move to a bulk connection. */
  private static final long BULK_THRESHOLD_BYTES = 1 << 20;

  /** How long after a signal the node must have answered, or the streams have ended. */
  private static final Duration SIGNAL_TIMEOUT = Duration.ofSeconds(5);

  /** How long the output that has arrived may take to be written, after a failure. */
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(2);

  private static final int NO_STATUS = -1;
  private static final int MAX_STATUS = 255;

  private final Connection connection;
  private final RemoteCommand.BulkConnector bulkConnector;
  private final StreamSender input;
  private final List<StreamReceiver> outputs;
  private final CompletableFuture<Integer> outcome = new CompletableFuture<>();
  private final AtomicInteger unansweredSignals = new AtomicInteger();
  private volatile int status = NO_STATUS;

  // Guarded by this.
  private long session;
  private long carriedBytes;
  private boolean mayOpenBulk;
  private @Nullable Thread bulkOpener;
  private @Nullable Connection bulk;

  ExecClient(
      Connection connection,
      RemoteCommand.BulkConnector bulkConnector,
      ReadableByteChannel in,
      WritableByteChannel out,
      WritableByteChannel err) {
    this.connection = connection;
    this.bulkConnector = bulkConnector;
    input = new StreamSender(ExecMessage.INPUT, in, connection, this);
    outputs =
        List.of(
            new StreamReceiver(ExecMessage.OUTPUT, out, connection, this),
            new StreamReceiver(ExecMessage.ERROR, err, connection, this));
  }

  /** Sends the request, and does not wait for an answer. */
  void start(ExecRequest request) throws IOException {
    synchronized (this) {
      mayOpenBulk = request.window() == null;
    }
    new ExecMessage(ExecMessage.Kind.START, 0, request.encode()).send(connection);
  }

  /**
   * Copies the streams until the command has exited and its output has ended, and then closes the
   * connections.
   *
   * @return the command's status
   * @throws IOException if that is unknown, or would hide a loss of output
   */
  int await() throws IOException, InterruptedException {
    List<Thread> writers = new ArrayList<>();
    try {
      Threads.startDaemon("weft-exec-read", this::readMessages);
      Threads.startDaemon("weft-exec-input", input);
      for (StreamReceiver output : outputs) {
        writers.add(Threads.startDaemon("weft-exec-output", output));
      }
      return checkOutput(outcome.get());
    } catch (ExecutionException e) {
      throw new IOException(Text.reason(e.getCause() == null ? e : e.getCause()), e);
    } finally {
      disconnect();
      input.stop();
      Deadline deadline = Deadline.after(FLUSH_TIMEOUT);
      for (int i = 0; i < writers.size(); i++) {
        outputs.get(i).stop();
        Threads.join(writers.get(i), Duration.ofNanos(deadline.remainingNanos()));
      }
    }
  }

  /** Signals the command's process group. A signal that asks it to end also bounds the wait. */
  void signal(PosixSignal signal) {
    unansweredSignals.incrementAndGet();
    if (signal != PosixSignal.USR1) {
      var _ =
          CompletableFuture.runAsync(
              () -> giveUpIfStuck(signal),
              CompletableFuture.delayedExecutor(SIGNAL_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS));
    }
    ExecMessage.of(ExecMessage.Kind.SIGNAL, signal.name()).offer(connection);
  }

  void resize(WindowSize size) {
    new ExecMessage(ExecMessage.Kind.RESIZE, 0, size.encode()).offer(connection);
  }

  @Override
  public synchronized void carried(int stream, int bytes) {
    carriedBytes += stream == ExecMessage.ERROR ? 0 : bytes;
    if (mayOpenBulk && session != 0 && carriedBytes >= BULK_THRESHOLD_BYTES) {
      mayOpenBulk = false;
      long number = session;
      bulkOpener = Threads.startDaemon("weft-exec-bulk", () -> openBulk(number));
    }
  }

  @Override
  public void delivered() {
    if (status != NO_STATUS
        && outputs.getFirst().isDelivered()
        && outputs.getLast().isDelivered()) {
      outcome.complete(status);
    }
  }

  @Override
  public void failed(IOException cause) {
    abandon(
        cause instanceof LocalStreamException
            ? Text.reason(cause)
            : "lost the connection to " + connection.peer() + ": " + Text.reason(cause));
  }

  private void abandon(String reason) {
    outcome.completeExceptionally(new IOException(reason));
  }

  private void giveUpIfStuck(PosixSignal signal) {
    if (status > 0) {
      outcome.complete(status);
    } else if (status == 0) {
      abandon("SIG" + signal + " came before the end of the command's output");
    } else if (unansweredSignals.get() > 0) {
      abandon(
          connection.peer()
              + " did not confirm SIG"
              + signal
              + " within "
              + SIGNAL_TIMEOUT.toSeconds()
              + " s");
    }
  }

  /** It stops after the last message, so a later break does not cut off a slow reader. */
  private void readMessages() {
    try {
      while (status == NO_STATUS
          || !outputs.getFirst().hasEnded()
          || !outputs.getLast().hasEnded()) {
        handle(ExecMessage.read(connection));
      }
      input.discard();
    } catch (IOException e) {
      failed(e);
    }
  }

  private void handle(ExecMessage message) throws IOException {
    boolean aboutInput = message.stream() == ExecMessage.INPUT;
    switch (message.kind()) {
      case START -> {
        synchronized (this) {
          session = message.number(Long.MAX_VALUE);
        }
        carried(ExecMessage.INPUT, 0); // The input may have used up its window by now.
      }
      case DATA, MOVE, END -> {
        if (aboutInput) {
          throw message.unexpected();
        }
        outputs.get(message.stream() - ExecMessage.OUTPUT).accept(message);
      }
      case CREDIT, DISCARD -> {
        if (!aboutInput) {
          throw message.unexpected();
        }
        input.accept(message);
      }
      case ATTACH -> {
        synchronized (this) {
          if (bulk == null) {
            throw message.unexpected();
          }
          outputs.getFirst().expect(bulk);
          input.moveTo(bulk);
        }
      }
      case SIGNAL -> unansweredSignals.decrementAndGet();
      case EXIT -> {
        status = (int) message.number(MAX_STATUS);
        delivered();
      }
      case FAILED -> abandon(connection.peer() + " cannot run the command: " + message.text());
      default -> throw message.unexpected();
    }
  }

  /** The streams move only when the server confirms, so a failure here only costs speed. */
  private void openBulk(long number) {
    try {
      Connection opened = bulkConnector.connect();
      synchronized (this) {
        if (outcome.isDone()) {
          opened.abort();
          return;
        }
        bulk = opened;
      }
      ExecMessage.of(ExecMessage.Kind.ATTACH, 0, number).send(opened);
      ConsoleLog.debug("the bulk streams go over " + opened.assembly());
    } catch (IOException e) {
      ConsoleLog.debug("the bulk streams stay on " + connection.assembly() + ": " + Text.reason(e));
    }
  }

  /** Aborts, since nothing that is still unsent matters, and waiting would cost a round trip. */
  private synchronized void disconnect() {
    connection.abort();
    if (bulk != null) {
      bulk.abort();
    } else if (bulkOpener != null) {
      bulkOpener.interrupt(); // The JVM's exit waits 300 ms for a thread in a system call.
    }
  }

  /** A reader that has left, as {@code head} does, explains a failed command well enough. */
  private int checkOutput(int commandStatus) throws IOException {
    for (StreamReceiver output : outputs) {
      IOException failure = output.sinkFailure();
      if (failure != null
          && (commandStatus == 0
              || !(failure instanceof LocalStreamException local && local.isBrokenPipe()))) {
        throw failure;
      }
    }
    return commandStatus;
  }
}
