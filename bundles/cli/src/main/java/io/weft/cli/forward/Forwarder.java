package io.weft.cli.forward;

import io.weft.ConnectFailedException;
import io.weft.ConnectFailedException.Reason;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.EarlyConnection;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** The core of {@code weft forward}: it bridges each local client to one target service. */
public final class Forwarder implements Closeable {
  private static final long POLL_MILLIS = 250;

  /** The default wait for a target that has not been up yet, such as a job in a queue. */
  private static final Duration FIRST_WAIT = Duration.ofHours(24);

  private static final ConnectOptions NOW = ServiceTarget.OPTIONS.withWait(Duration.ZERO);

  private final ServiceContext context;
  private final LocalListener listener;
  private final ServiceTarget target;
  private final Optional<Duration> wait;

  /** How often the target was found to be up. */
  private final AtomicLong timesUp = new AtomicLong();

  /** One held client at a time asks the rendezvous for the target. */
  private final Semaphore searching = new Semaphore(1);

  private volatile boolean closed;

  private Forwarder(
      ServiceContext context,
      LocalListener listener,
      ServiceTarget target,
      Optional<Duration> wait) {
    this.context = context;
    this.listener = listener;
    this.target = target;
    this.wait = wait;
  }

  static Forwarder start(
      ServiceContext context,
      LocalListener listener,
      ServiceTarget target,
      Optional<Duration> wait) {
    Forwarder forwarder = new Forwarder(context, listener, target, wait);
    listener.serve(task -> context.bridges().execute(target.node(), task), forwarder::serve);
    return context.openServices().own(forwarder);
  }

  /**
   * Opens the path in advance, so that the first client need not wait for it. It may block for 10
   * s.
   *
   * @param warn gets the reason if the target's node cannot be reached
   */
  public void preconnect(Consumer<String> warn) {
    if (target.preconnect(context.node(), warn)) {
      timesUp.incrementAndGet();
    }
  }

  /** Runs on an event loop. */
  private void serve(SocketEnd client) {
    context
        .sessions()
        .start(SessionLimiter.LOCAL_CLIENTS, client, () -> open(client), _ -> client.abort());
  }

  /** Sends the client's first bytes with the request, and again if that is refused. */
  private CompletableFuture<BridgeOutcome> open(SocketEnd client) {
    EarlyConnection early =
        context.node().connectEarly(target.node(), target.service(), NOW).orElse(null);
    if (early == null) {
      return openInBackground(client);
    }
    EarlyClient eager = new EarlyClient(client, early);
    return context
        .bridges()
        .start(eager, new ConnectionEnd(early.connection()))
        .thenCompose(
            outcome ->
                eager.wasRefused()
                    ? openInBackground(client)
                    : ServiceTarget.explained(outcome, context.node(), early.connection()));
  }

  private CompletableFuture<BridgeOutcome> openInBackground(SocketEnd client) {
    return OffLoopCalls.run("weft-client", () -> connect(client))
        .thenCompose(connection -> target.bridge(client, connection, context));
  }

  private Connection connect(SocketEnd client) throws IOException {
    long timesUpBefore = timesUp.get();
    Connection connection;
    try {
      connection = target.connect(context.node(), NOW);
    } catch (ConnectFailedException e) {
      Duration limit = waitAfter(e.reason(), timesUpBefore > 0);
      if (!limit.isPositive()) {
        throw e;
      }
      if (wait.isEmpty()) {
        context.log().add("a client waits for " + target + " to start: " + Text.reason(e));
      }
      connection = hold(client, limit, timesUpBefore);
    }
    timesUp.incrementAndGet();
    return connection;
  }

  private Duration waitAfter(Reason reason, boolean hasBeenUp) {
    return switch (reason) {
      case NO_SUCH_NODE, NO_SUCH_SERVICE -> wait.orElse(hasBeenUp ? Duration.ZERO : FIRST_WAIT);
      case NO_PATH -> wait.orElse(Duration.ZERO);
      case REFUSED -> Duration.ZERO;
    };
  }

  private Connection hold(SocketEnd client, Duration limit, long timesUpBefore) throws IOException {
    Deadline deadline = Deadline.after(limit);
    boolean searches = false;
    try {
      searches = searching.tryAcquire();
      while (!searches && timesUp.get() == timesUpBefore && !deadline.expired()) {
        searches = searching.tryAcquire(POLL_MILLIS, TimeUnit.MILLISECONDS);
        checkStillWanted(client);
      }
      Duration left = Duration.ofMillis(Math.ceilDiv(deadline.remainingNanos(), 1_000_000));
      return await(
          client, context.node().connectAsync(target.node(), target.service(), NOW.withWait(left)));
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } finally {
      if (searches) {
        searching.release();
      }
    }
  }

  private Connection await(SocketEnd client, CompletableFuture<Connection> attempt)
      throws IOException, InterruptedException {
    try {
      boolean connected;
      do {
        connected = completes(attempt);
        checkStillWanted(client);
      } while (!connected);
      return attempt.join();
    } catch (IOException | InterruptedException e) {
      if (!attempt.cancel(true) && !attempt.isCompletedExceptionally()) {
        attempt.join().abort();
      }
      throw e;
    }
  }

  private static boolean completes(CompletableFuture<Connection> attempt)
      throws IOException, InterruptedException {
    try {
      attempt.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
      return true;
    } catch (TimeoutException notYet) {
      return false;
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
    }
  }

  /**
   * A held client that resets has given up, so its data is discarded. One that closes has only
   * finished writing, and its data is still delivered.
   */
  private void checkStillWanted(SocketEnd client) throws IOException {
    if (closed) {
      throw new IOException(
          "reset a client that waited for " + target + ": the forward was closed");
    }
    try {
      client.readAhead();
    } catch (IOException reset) {
      throw new IOException("a client was reset while it waited for " + target, reset);
    }
  }

  /** Returns the address that it listens on. */
  public SocketAddress address() {
    return listener.address();
  }

  /** Returns a line such as {@code forward 127.0.0.1:8080 to hpc:web, 2 connections}. */
  public String status() {
    return "forward " + listener + " to " + target + ", " + context.sessions().status();
  }

  /** Stops listening, and resets the clients that wait. Open connections go on. */
  @Override
  public void close() {
    closed = true;
    context.openServices().disown(this);
    listener.close();
  }
}
