package io.weft.runtime.bootstrap;

import io.weft.ConfigException;
import io.weft.LoginRefusedException;
import io.weft.NodeName;
import io.weft.RendezvousStatus;
import io.weft.RendezvousStatus.State;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.concurrent.RetryPeriod;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.Inet4Address;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * A node's connection to its rendezvous, which it opens again after a loss. Its reader is a
 * platform thread, so that it answers the rendezvous's pings even while the application keeps all
 * virtual threads busy.
 */
public final class BootstrapChannel {
  private static final Log LOG = Log.named("io.weft");

  private static final Duration CHECK_TIMEOUT = Duration.ofSeconds(2);

  /** How long a host that has moved or woken up may take to get an address and a new login. */
  private static final Duration NEW_NETWORK_TIME = Duration.ofSeconds(15);

  private static final int CHECK_STEPS = 10;
  private static final Duration FAILURE_CORRELATION_TIME = Duration.ofMillis(5);

  /** Receives messages from other nodes, on the channel's thread. */
  public interface Receiver {
    void routed(BootstrapMessage.Routed message);

    void undeliverable(BootstrapMessage.Undeliverable undeliverable);

    void lost(SetupException reason);
  }

  private static final class Retry {
    final CompletableFuture<Boolean> requested = new CompletableFuture<>();
    final CompletableFuture<Boolean> done = new CompletableFuture<>();
  }

  /** Answers the rendezvous when it asks which paths the node uses. */
  private volatile Supplier<Optional<BootstrapMessage.Report>> reporter = Optional::empty;

  private final LocalNode local;
  private final RendezvousDialer rendezvous;
  private final RevocationQueries revocations;
  private final AtomicReference<@Nullable Link> abandoned = new AtomicReference<>();
  private final AtomicLong attempts = new AtomicLong();
  private final NodeListQueries nodeLists = new NodeListQueries(this::send);
  private final MemberView members;
  private final StatusPublisher status;
  private final AtomicReference<CompletableFuture<Boolean>> checked =
      new AtomicReference<>(CompletableFuture.completedFuture(true));
  private volatile @Nullable Registration registration;
  private volatile Optional<Inet4Address> virtualAddress = Optional.empty();

  /** The application's request for an attempt to rejoin. Each attempt replaces it. */
  private final AtomicReference<Retry> nextRetry = new AtomicReference<>(new Retry());

  private volatile String whyDisconnected = "the node has not joined";
  private volatile Deadline recentLossUntil = Deadline.after(Duration.ZERO);
  private volatile CompletableFuture<Boolean> registered = new CompletableFuture<>();
  private volatile Deadline pathFailureUntil = Deadline.after(Duration.ZERO);
  private volatile Deadline newNetworkUntil = Deadline.after(Duration.ZERO);
  private volatile @Nullable Thread thread;
  private volatile boolean closed;

  public BootstrapChannel(LocalNode local, RendezvousDialer rendezvous) {
    this.local = local;
    this.rendezvous = rendezvous;
    this.revocations = new RevocationQueries(local, rendezvous);
    this.members = new MemberView(this::send, local.clock());
    this.status = new StatusPublisher(rendezvous);
  }

  /** Registers, waiting for an absent rendezvous as long as the user asked. */
  public void join(Receiver receiver, Supplier<Optional<BootstrapMessage.Report>> reporter)
      throws IOException {
    this.reporter = reporter;
    RetryPeriod retry = new RetryPeriod(local.waitFor());
    Backoff backoff = BootstrapTiming.joining();
    while (registration == null) {
      try {
        register(true);
      } catch (SetupException e) {
        if (e.kind != Kind.NO_RENDEZVOUS || closed) {
          throw new ConnectException(e.reason());
        }
        if (retry.end.expired()) {
          throw new ConnectException(retry.finalMessage(e.reason()));
        }
        retry.logIfSlow(e.reason());
        backoff.pause(retry.end);
      }
    }
    thread = Threads.startDaemon("weft-bootstrap", () -> run(receiver));
  }

  /** Returns false if the server's ticket turned out to be revoked. The next search skips it. */
  private boolean register(boolean askOtherServers) throws IOException {
    Ticket shown = local.ticket();
    RendezvousLink dialled = askOtherServers ? revocations.findAfterAskingAll() : rendezvous.find();
    Registration fresh = new Registration(local, shown, dialled, attempts.getAndIncrement());
    try {
      if (!isRevoked(dialled)) {
        write(fresh, rendezvous.identify(dialled.address()));
        write(fresh, fresh.claim().holding(virtualAddress));
        accept(fresh.awaitGrant(local.name()));
        sendTicketUpdates(fresh);
        local.keyring().storeNewLists().ifPresent(LOG::warn);
      }
      if (isRevoked(dialled)) {
        fresh.link.close();
        return false;
      }
      Optional<String> revoked =
          local.keyring().revocations().whyRevoked(local.ticket().credential());
      if (revoked.isPresent()) {
        throw new SetupException(Kind.DENIED, revoked.get());
      }
      registration = fresh;
      status.set(State.CONNECTED, Optional.empty(), false);
      registered.complete(true);
      return true;
    } catch (IOException e) {
      if (e instanceof SocketTimeoutException) {
        abandon(fresh);
      } else {
        fresh.link.close();
        rendezvous.avoidPresent();
      }
      throw e instanceof SetupException
          ? e
          : new SetupException(
              e.getCause() instanceof SSLException ? Kind.DENIED : Kind.NO_RENDEZVOUS,
              fresh.where + " did not register " + local.name() + ": " + Text.reason(e));
    }
  }

  private void accept(BootstrapMessage.Registered grant) {
    rendezvous.setObservedAddress(grant.observed().getAddress());
    virtualAddress
        .filter(held -> !held.equals(grant.virtualAddress()))
        .ifPresent(
            held ->
                LOG.warn(
                    "the virtual address of %s is now %s, because another node has %s"
                        .formatted(
                            local.name(),
                            grant.virtualAddress().getHostAddress(),
                            held.getHostAddress())));
    virtualAddress = Optional.of(grant.virtualAddress());
  }

  private boolean isRevoked(RendezvousLink dialled) {
    return local.keyring().revocations().whyRevoked(dialled.server()).isPresent();
  }

  private void sendTicketUpdates(Registration to) throws IOException {
    for (BootstrapMessage update : to.ticketUpdates()) {
      write(to, update);
    }
  }

  private void run(Receiver receiver) {
    AtomicBoolean started = new AtomicBoolean();
    Threads.retryIfOutOfMemory(
        () -> {
          Registration current = registration;
          if (current == null) {
            rejoin();
          } else if (started.getAndSet(true)) {
            current.link.close(); // A message may have been lost.
          }
          serveAndRejoin(receiver);
        });
  }

  private void serveAndRejoin(Receiver receiver) {
    for (Registration current; (current = registration) != null; ) {
      try {
        serve(current, receiver);
      } catch (IOException e) {
        if (e instanceof SocketTimeoutException) {
          abandon(current);
        }
        whyDisconnected = current.describeLoss(e);
      }
      recentLossUntil = Deadline.after(CHECK_TIMEOUT);
      registered = new CompletableFuture<>();
      registration = null;
      if (current.link.isOpen()) {
        current.link.close(); // Otherwise close() is ending it cleanly.
      }
      SetupException reason = disconnectedError();
      nodeLists.fail(reason);
      members.lost();
      receiver.lost(reason);
      current.lost.complete(true);
      if (!closed) {
        status.set(State.RECONNECTING, Optional.of(whyDisconnected), false);
        LOG.warn(
            whyDisconnected
                + ". What does not need it goes on, and "
                + local.name()
                + " will rejoin.");
        rejoin();
      }
    }
  }

  private void rejoin() {
    RejoinSchedule schedule = new RejoinSchedule(local.interfaces());
    boolean warned = false;
    for (boolean first = true; registration == null && !closed; first = false) {
      try {
        if (!first || !anotherPathFailed()) {
          schedule.pause(nextRetry.get().requested);
        }
      } catch (InterruptedIOException closing) {
        continue;
      }
      Retry retry = nextRetry.getAndSet(new Retry());
      try {
        if (retry.requested.isDone()) {
          rendezvous.forgetRefusals();
        }
        if (register(false)) {
          LOG.info(local.name() + " has rejoined");
          members.rejoined();
        }
      } catch (IOException e) {
        boolean lasting = e instanceof ConfigException || SetupException.is(e, Kind.DENIED);
        whyDisconnected = Text.reason(e);
        if (!closed) {
          status.set(
              lasting ? State.REFUSED : State.RECONNECTING,
              Optional.of(whyDisconnected),
              e instanceof LoginRefusedException);
        }
        if (!warned && !closed && lasting) {
          LOG.warn(whyDisconnected);
          warned = true;
        }
      } finally {
        retry.done.complete(true);
      }
    }
    // A request that came during the last attempt needs no further one.
    nextRetry.getAndSet(new Retry()).done.complete(true);
  }

  /** Makes an attempt to rejoin now, and gives the status after it. */
  public CompletableFuture<RendezvousStatus> reconnect() {
    // In this order, a rejoin that ends meanwhile either completes the request or is seen here.
    Retry retry = nextRetry.get();
    RendezvousStatus now = status.current();
    if (closed) {
      return CompletableFuture.completedFuture(now);
    }
    if (now.state() == State.CONNECTED) {
      try {
        rendezvous.forgetRefusals();
      } catch (IOException reportedByTheNextDial) {
        // The driver cannot be used, so it has no login to repeat.
      }
      check();
      return CompletableFuture.completedFuture(now);
    }
    retry.requested.complete(true);
    return retry.done.thenApply(_ -> status.current());
  }

  /**
   * Returns whether another path has just failed too, in which case the first rejoin has no
   * backoff.
   */
  private boolean anotherPathFailed() throws InterruptedIOException {
    local.clock().sleep(FAILURE_CORRELATION_TIME);
    return !pathFailureUntil.expired();
  }

  private void serve(Registration current, Receiver receiver) throws IOException {
    RendezvousKeepAlive keepAlive = new RendezvousKeepAlive(local.ticket().rendezvous().size() > 1);
    while (!closed) {
      sendTicketUpdates(current);
      current.checkServer();
      revocations.askOneIfDue();
      members.expire();
      if (keepAlive.wantsPing()) {
        write(current, new BootstrapMessage.Ping());
      }
      byte[] frame;
      try {
        frame = current.read(keepAlive.nextTick());
      } catch (SocketTimeoutException timeToLook) {
        continue;
      }
      keepAlive.frameReceived();
      try {
        dispatch(current, BootstrapMessage.decode(frame), receiver);
      } catch (RuntimeException e) {
        LOG.error("could not handle a message from " + current.where, e);
      }
    }
  }

  private void dispatch(Registration current, BootstrapMessage message, Receiver receiver)
      throws IOException {
    switch (message) {
      case BootstrapMessage.Routed routed -> receiver.routed(routed);
      case BootstrapMessage.Undeliverable undeliverable -> receiver.undeliverable(undeliverable);
      case BootstrapMessage.NodeList page -> {
        nodeLists.receive(page);
        members.receive(page);
      }
      case BootstrapMessage.NodeChanged change -> members.receive(change);
      case BootstrapMessage.Revoked revoked -> current.receive(revoked);
      case BootstrapMessage.Ping _ -> write(current, new BootstrapMessage.Pong());
      case BootstrapMessage.Inquire _ -> {
        var report = reporter.get();
        if (report.isPresent()) {
          write(current, report.get());
        }
      }
      case BootstrapMessage.Refused refused -> throw new IOException(refused.reason());
      default -> {}
    }
  }

  /** Pings the rendezvous because a peer is silent, and rejoins if it does not answer. */
  public void check() {
    startCheck(false);
  }

  /**
   * Does the same because a stream has stalled, and dials the server again if the answer is late. A
   * gateway may carry both connections on one, or need a login, so it is not dialled.
   */
  public void checkAfterPathFailure() {
    startCheck(rendezvous.gateway().isEmpty());
  }

  private void startCheck(boolean redial) {
    pathFailureUntil = Deadline.after(CHECK_TIMEOUT);
    Registration current = registration;
    CompletableFuture<Boolean> last = checked.get();
    if (current == null || !last.isDone()) {
      return;
    }
    // The timeout matters only if a shortage of memory takes the thread.
    CompletableFuture<Boolean> next =
        new CompletableFuture<Boolean>()
            .completeOnTimeout(true, 3 * CHECK_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
    if (checked.compareAndSet(last, next)) {
      Threads.startVirtual(
          "weft-check",
          () -> {
            try {
              check(current, CHECK_TIMEOUT, redial, "it has stopped answering");
            } finally {
              next.complete(true);
            }
          });
    }
  }

  /** Checks with a timeout of the caller's, because of a change of this host's network. */
  public void checkAfter(String change, Duration timeout) {
    pathFailureUntil = Deadline.after(CHECK_TIMEOUT);
    newNetworkUntil = Deadline.after(NEW_NETWORK_TIME);
    Registration current = registration;
    if (current != null) {
      Threads.startVirtual(
          "weft-check",
          () -> check(current, timeout, false, "it has stopped answering since " + change));
    }
  }

  /**
   * A server that completes a TLS handshake before it answers an earlier ping is neither slow nor
   * far, so the old connection is dead and the timeout need not run out.
   */
  private void check(Registration current, Duration timeout, boolean redial, String reason) {
    CompletableFuture<Boolean> answer = current.nextFrame();
    CompletableFuture<Boolean> redialled = new CompletableFuture<>();
    CompletableFuture<?> decided = CompletableFuture.anyOf(answer, redialled, current.lost);
    try {
      write(current, new BootstrapMessage.Ping());
      // In steps, so that a pause of this process does not use up the time.
      for (int step = 0; step < CHECK_STEPS && !decided.isDone(); step++) {
        if (step == 1 && redial) {
          // If only a packet was lost, another makes TCP retransmit it sooner.
          write(current, new BootstrapMessage.Ping());
          Threads.startVirtual("weft-check", () -> redial(redialled));
        }
        Futures.await(decided, Deadline.after(Duration.ofNanos(timeout.toNanos() / CHECK_STEPS)));
      }
      if (!answer.isDone() && current.equals(registration)) {
        current.link.setFailureReason(reason);
        abandon(current);
        Futures.await(current.lost, Deadline.after(timeout));
      }
    } catch (IOException e) {
      current.link.abort(Text.reason(e));
    }
  }

  private void redial(CompletableFuture<Boolean> succeeded) {
    try {
      rendezvous.redial(null, Deadline.after(CHECK_TIMEOUT)).close();
      succeeded.complete(true);
    } catch (IOException | RuntimeException e) {
      LOG.debug("the rendezvous took no new connection either", e);
    }
  }

  /**
   * Stops using a silent rendezvous, but leaves the connection open. A server that is only slow
   * would take a close for this process's death, and report that to the node's peers.
   */
  private void abandon(Registration silent) {
    try {
      rendezvous.avoidPresent();
      Resources.closeQuietly(abandoned.getAndSet(silent.link.detach()));
    } catch (ClosedChannelException lostMeanwhile) {
      // There is nothing left to keep.
    }
    if (closed) {
      Resources.closeQuietly(abandoned.getAndSet(null));
    }
  }

  public void route(NodeName to, byte[] payload) throws SetupException {
    send(new BootstrapMessage.Route(to, payload));
  }

  public NodeListQueries nodes() {
    return nodeLists;
  }

  public MemberView members() {
    return members;
  }

  public StatusPublisher status() {
    return status;
  }

  /** Returns the address that was last granted. The node must have joined. */
  public Inet4Address virtualAddress() {
    return virtualAddress.orElseThrow();
  }

  private void send(BootstrapMessage message) throws SetupException {
    Registration current = registration;
    if (current == null) {
      throw disconnectedError();
    }
    try {
      write(current, message);
    } catch (IOException e) {
      current.link.abort(Text.reason(e));
      throw new SetupException(Kind.NO_RENDEZVOUS, current.describeLoss(e));
    }
  }

  /** One message at a time, so that a write which goes on after an interrupt stays whole. */
  private synchronized void write(Registration to, BootstrapMessage message) throws IOException {
    to.write(message);
  }

  /** Returns whether the connection was lost a moment ago, so that it may well be back soon. */
  public boolean justLost() {
    return !recentLossUntil.expired() || !newNetworkUntil.expired();
  }

  /** Waits until any check is over and the node is registered, or the time is up. */
  public void awaitRegistration(Deadline deadline) throws InterruptedIOException {
    Futures.await(checked.get(), deadline);
    Futures.await(registered, deadline);
  }

  public boolean isDisconnected() {
    return registration == null;
  }

  private SetupException disconnectedError() {
    return closed
        ? SetupException.nodeClosed()
        : new SetupException(Kind.NO_RENDEZVOUS, whyDisconnected);
  }

  public void close() {
    closed = true;
    revocations.close();
    nextRetry.get().done.complete(true);
    Registration current = registration;
    if (current != null) {
      current.link.finish();
      current.link.close();
    }
    Resources.closeQuietly(abandoned.getAndSet(null));
    members.close();
    Thread running = thread;
    if (running != null) {
      running.interrupt();
      Threads.join(running, Futures.STOP_TIMEOUT);
    }
  }
}
