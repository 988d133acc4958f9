package io.weft.cli.exec;

import io.weft.Connection;
import io.weft.cli.shell.PosixSignal;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One command at the server, from its request until both it and its caller have gone. */
final class ExecSession implements StreamObserver {
  private static final Log LOG = Log.sanitizing("io.weft.cli");

  /** How long the pipes of a command that has been hung up stay open. */
  private static final long HANG_UP_MILLIS = 2000;

  private final Connection connection;
  private final CommandStreams streams;
  private final boolean onTerminal;
  private final StreamReceiver input;
  private final Map<Integer, StreamSender> outputs = new HashMap<>();
  private final ChildProcess child;

  // Guarded by this.
  private @Nullable Connection bulk;
  private boolean disconnected;

  /** Whether the server is closing, and will end the command itself. */
  private volatile boolean stopping;

  /** Starts the command that {@code spawner} describes. */
  ExecSession(Connection connection, ExecRequest request, Spawner spawner) throws IOException {
    this.connection = connection;
    WindowSize window = request.window();
    onTerminal = window != null;
    streams = window != null ? new PseudoTerminal(request.modes(), window) : new CommandPipes();
    try {
      streams.assignTo(spawner);
      spawner.group = ChildProcess.Group.NEW_SESSION;
      child = ChildProcess.start(spawner, /* retained= */ true);
    } catch (IOException e) {
      streams.close();
      throw e;
    }
    streams.started();
    input = new StreamReceiver(ExecMessage.INPUT, streams.input(), connection, this);
    int stream = ExecMessage.OUTPUT;
    for (ChildPipe source : streams.outputs()) {
      outputs.put(stream, new StreamSender(stream, source, connection, this));
      stream++;
    }
  }

  /** Serves the caller, and returns once it has left and the command has exited. */
  void run() {
    try {
      Threads.startDaemon("weft-exec-input", input);
      outputs.values().forEach(output -> Threads.startDaemon("weft-exec-output", output));
      if (onTerminal) {
        ExecMessage.of(ExecMessage.Kind.END, ExecMessage.ERROR, 0).offer(connection);
      }
      var _ = child.status().whenComplete((status, _) -> exited(status));
      while (true) {
        handle(ExecMessage.read(connection));
      }
    } catch (IOException e) {
      failed(e); // Also how a caller leaves that has had everything.
    } finally {
      end();
    }
  }

  ChildProcess child() {
    return child;
  }

  /** Returns whether {@code other} comes from this session's caller. */
  boolean hasCallerOf(Connection other) {
    return other.peer().equals(connection.peer())
        && other.peerTicket().equals(connection.peerTicket());
  }

  /** Moves the input and the output to a bulk connection, and returns false if it cannot. */
  boolean attach(Connection target) {
    synchronized (this) {
      if (disconnected || bulk != null) {
        return false;
      }
      bulk = target;
    }
    streams.enlarge();
    input.expect(target);
    ExecMessage.of(ExecMessage.Kind.ATTACH, 0).offer(connection);
    Objects.requireNonNull(outputs.get(ExecMessage.OUTPUT)).moveTo(target);
    return true;
  }

  /** Drops the caller, and leaves it to the server to end the command. */
  void stop() {
    stopping = true;
    disconnect();
  }

  @Override
  public void failed(IOException cause) {
    if (disconnect() && !isFinished()) {
      LOG.debug("hanging up the command of " + connection.peer(), cause);
    }
  }

  private void handle(ExecMessage message) throws IOException {
    StreamSender output = outputs.get(message.stream());
    switch (message.kind()) {
      case DATA, MOVE, END -> {
        if (message.stream() != ExecMessage.INPUT) {
          throw message.unexpected();
        }
        input.accept(message);
      }
      case CREDIT, DISCARD -> {
        if (output == null) {
          throw message.unexpected();
        }
        output.accept(message);
      }
      case SIGNAL -> {
        for (PosixSignal signal : PosixSignal.values()) {
          if (signal.name().equals(message.text())) {
            child.signal(signal);
          }
        }
        message.send(connection);
      }
      case RESIZE -> streams.resize(WindowSize.decode(message.payload()));
      default -> throw message.unexpected();
    }
  }

  private void exited(@Nullable Integer status) {
    if (!stopping) {
      streams.exited();
    }
    if (status == null) {
      ExecMessage.of(ExecMessage.Kind.FAILED, "the command's exit status was lost")
          .offer(connection);
    } else {
      ExecMessage.of(ExecMessage.Kind.EXIT, 0, status).offer(connection);
    }
  }

  private boolean isFinished() {
    return child.status().isDone() && outputs.values().stream().allMatch(StreamSender::hasEnded);
  }

  /** Returns whether this call was the first. */
  private boolean disconnect() {
    Connection attached;
    boolean first;
    synchronized (this) {
      first = !disconnected;
      disconnected = true;
      attached = bulk;
    }
    connection.abort();
    if (attached != null) {
      attached.abort();
    }
    return first;
  }

  /** The signal precedes the end of the input, so that a cut-off input does not look complete. */
  private void end() {
    var _ = disconnect();
    if (stopping) {
      awaitExit();
    } else if (!isFinished()) {
      if (onTerminal) { // An interactive shell decides which of its jobs to hang up.
        child.signal(PosixSignal.HUP);
      } else {
        child.hangUp();
        // A handler that cleans up would die of SIGPIPE at its first message.
        child
            .status()
            .copy()
            .completeOnTimeout(0, HANG_UP_MILLIS, TimeUnit.MILLISECONDS)
            .exceptionally(_ -> 0)
            .join();
      }
    }
    streams.close();
    input.stop();
    outputs.values().forEach(StreamSender::stop);
    awaitExit();
    child.release();
  }

  private void awaitExit() {
    var _ = child.status().exceptionally(_ -> 0).join();
  }
}
