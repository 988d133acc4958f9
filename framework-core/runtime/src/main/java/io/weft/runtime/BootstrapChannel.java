package io.weft.runtime;

import io.weft.ConfigException;
import io.weft.Member;
import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * A node's connection to its rendezvous. It has a platform thread, so that it answers the probe for
 * its name even while the application's virtual threads are busy, and it rejoins after a loss.
 */
final class BootstrapChannel {
  private static final Log LOG = Log.named("io.weft");

  private static final Duration CHECK_TIME = Duration.ofSeconds(2);
  private static final Duration TIME_TO_BE_MISSED = Duration.ofMillis(5);

  /** Gets what arrives, on the channel's thread. */
  interface Inbox {
    void routed(BootstrapMessage.Routed message);

    void undeliverable(BootstrapMessage.Undeliverable bounce);

    void lost(Refusal reason);
  }

  /** Answers the rendezvous when it asks which paths the node uses. */
  private volatile Supplier<Optional<BootstrapMessage.Report>> reporter = Optional::empty;

  private final LocalNode local;
  private final RendezvousDialler rendezvous;
  private final RevocationQueries revocations;
  private final AtomicReference<@Nullable Link> abandoned = new AtomicReference<>();
  private final AtomicLong attempts = new AtomicLong();
  private final NodeLists nodeLists = new NodeLists();
  private final AtomicLong framesHeard = new AtomicLong();
  private final AtomicBoolean checking = new AtomicBoolean();
  private volatile @Nullable Registration registration;

  private volatile String whyAway = "the node has not joined";
  private volatile Deadline backSoon = Deadline.after(Duration.ZERO);
  private volatile CompletableFuture<Boolean> back = new CompletableFuture<>();
  private volatile Deadline missedUntil = Deadline.after(Duration.ZERO);
  private volatile @Nullable Thread thread;
  private volatile boolean closed;

  BootstrapChannel(LocalNode local, RendezvousDialler rendezvous) {
    this.local = local;
    this.rendezvous = rendezvous;
    this.revocations = new RevocationQueries(local, rendezvous);
  }

  /** Registers, waiting for an absent rendezvous as long as the user asked. */
  void join(Inbox inbox, Supplier<Optional<BootstrapMessage.Report>> reporter) throws IOException {
    this.reporter = reporter;
    Patience patience = new Patience(local.waitFor());
    Backoff backoff = new Backoff(Duration.ofMillis(500));
    while (registration == null) {
      try {
        register(true);
      } catch (Refusal e) {
        if (e.kind != Refusal.Kind.NO_RENDEZVOUS || closed) {
          throw new ConnectException(e.reason());
        }
        if (patience.end.expired()) {
          throw new ConnectException(patience.giveUp(e.reason()));
        }
        patience.announce(e.reason());
        backoff.pause(patience.end);
      }
    }
    thread = Threads.startDaemon("weft-bootstrap", () -> run(inbox));
  }

  /** Returns false if the server proved to be revoked. The next search then passes it over. */
  private boolean register(boolean askOtherServers) throws IOException {
    Ticket shown = local.ticket();
    Dialled dialled = askOtherServers ? revocations.findAfterAskingAll() : rendezvous.find();
    Registration fresh = new Registration(local, shown, dialled, attempts.getAndIncrement());
    try {
      if (!isRevoked(dialled)) {
        write(fresh, rendezvous.identify(dialled.address()));
        write(fresh, fresh.claim());
        rendezvous.setObservedAddress(fresh.awaitGrant(local.name()));
        sendNews(fresh);
        local.keyring().storeNewLists().ifPresent(LOG::warn);
      }
      if (isRevoked(dialled)) {
        fresh.link.close();
        return false;
      }
      Optional<String> revoked =
          local.keyring().revocations().whyRevoked(local.ticket().credential());
      if (revoked.isPresent()) {
        throw new Refusal(Refusal.Kind.DENIED, revoked.get());
      }
      registration = fresh;
      back.complete(true);
      return true;
    } catch (IOException e) {
      if (e instanceof SocketTimeoutException) {
        giveUp(fresh);
      } else {
        fresh.link.close();
        rendezvous.avoidPresent();
      }
      throw e instanceof Refusal
          ? e
          : new Refusal(
              e.getCause() instanceof SSLException
                  ? Refusal.Kind.DENIED
                  : Refusal.Kind.NO_RENDEZVOUS,
              fresh.where + " did not register " + local.name() + ": " + Text.reason(e));
    }
  }

  private boolean isRevoked(Dialled dialled) {
    return local.keyring().revocations().whyRevoked(dialled.server()).isPresent();
  }

  private void sendNews(Registration to) throws IOException {
    for (BootstrapMessage news : to.news()) {
      write(to, news);
    }
  }

  private void run(Inbox inbox) {
    for (Registration current; (current = registration) != null; ) {
      try {
        serve(current, inbox);
      } catch (IOException e) {
        if (e instanceof SocketTimeoutException) {
          giveUp(current);
        }
        whyAway = current.describeLoss(e);
      }
      backSoon = Deadline.after(CHECK_TIME);
      back = new CompletableFuture<>();
      registration = null;
      if (current.link.isOpen()) {
        current.link.close(); // Otherwise close() is saying goodbye on it.
      }
      Refusal reason = away();
      nodeLists.fail(reason);
      inbox.lost(reason);
      if (!closed) {
        LOG.warn(
            whyAway + ". What does not need it goes on, and " + local.name() + " will rejoin.");
        rejoin();
      }
    }
  }

  private void rejoin() {
    Backoff backoff = BootstrapTiming.rejoining();
    boolean warned = false;
    for (boolean first = true; registration == null && !closed; first = false) {
      try {
        if (!first || !isMissed()) {
          backoff.pause(Deadline.NONE);
        }
        if (register(false)) {
          LOG.info(local.name() + " has rejoined");
        }
      } catch (IOException e) {
        whyAway = Text.reason(e);
        boolean lasting = e instanceof ConfigException || Refusal.is(e, Refusal.Kind.DENIED);
        if (!warned && !closed && lasting) {
          LOG.warn(whyAway);
          warned = true;
        }
      }
    }
  }

  /** Tells whether another path has broken too, so that the first try cannot wait for its turn. */
  private boolean isMissed() throws InterruptedIOException {
    local.clock().sleep(TIME_TO_BE_MISSED);
    return !missedUntil.expired();
  }

  private void serve(Registration current, Inbox inbox) throws IOException {
    Heartbeat heartbeat = new Heartbeat(local.interfaces(), local.ticket().rendezvous().size() > 1);
    while (!closed) {
      sendNews(current);
      current.checkServer();
      revocations.askOneIfDue();
      if (heartbeat.wantsPing()) {
        write(current, new BootstrapMessage.Ping());
      }
      byte[] frame;
      try {
        frame = current.read(heartbeat.nextLook());
      } catch (SocketTimeoutException timeToLook) {
        continue;
      }
      heartbeat.heard();
      framesHeard.incrementAndGet();
      try {
        dispatch(current, BootstrapMessage.decode(frame), inbox);
      } catch (RuntimeException e) {
        LOG.error("could not handle a message from " + current.where, e);
      }
    }
  }

  private void dispatch(Registration current, BootstrapMessage message, Inbox inbox)
      throws IOException {
    switch (message) {
      case BootstrapMessage.Routed routed -> inbox.routed(routed);
      case BootstrapMessage.Undeliverable bounce -> inbox.undeliverable(bounce);
      case BootstrapMessage.NodeList page -> nodeLists.receive(page);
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

  /** Another path has fallen silent, so this one is asked for a sign of life, or else replaced. */
  void check() {
    missedUntil = Deadline.after(CHECK_TIME);
    Registration current = registration;
    if (current != null && !checking.getAndSet(true)) {
      Threads.startVirtual("weft-check", () -> check(current));
    }
  }

  private void check(Registration current) {
    try {
      long before = framesHeard.get();
      write(current, new BootstrapMessage.Ping());
      // In steps, so that a pause of this process does not use up the time.
      for (int step = 0; step < 10 && framesHeard.get() == before; step++) {
        local.clock().sleep(CHECK_TIME.dividedBy(10));
      }
      if (framesHeard.get() == before) {
        current.link.setFailureReason("it has stopped answering");
        giveUp(current);
      }
    } catch (IOException e) {
      current.link.abort(Text.reason(e));
    } finally {
      checking.set(false);
    }
  }

  /**
   * Stops using a silent rendezvous, but leaves the connection open. One that is only slow would
   * take its end for this process's, and tell the node's peers so.
   */
  private void giveUp(Registration silent) {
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

  void route(NodeName to, byte[] payload) throws Refusal {
    send(new BootstrapMessage.Route(to, payload));
  }

  List<Member> nodes() throws IOException {
    return nodeLists.ask(this::send);
  }

  private void send(BootstrapMessage message) throws Refusal {
    Registration current = registration;
    if (current == null) {
      throw away();
    }

    try {
      write(current, message);
    } catch (IOException e) {
      current.link.abort(Text.reason(e));
      throw new Refusal(Refusal.Kind.NO_RENDEZVOUS, current.describeLoss(e));
    }
  }

  /** One message at a time, so that a write which goes on after an interrupt stays whole. */
  private synchronized void write(Registration to, BootstrapMessage message) throws IOException {
    to.write(message);
  }

  /** Returns whether the connection was lost a moment ago, so that it may well be back soon. */
  boolean justLost() {
    return !backSoon.expired();
  }

  /** Waits until the node is registered, or the time is up. */
  void awaitReturn(Deadline deadline) throws InterruptedIOException {
    Background.await(back, deadline);
  }

  boolean isAway() {
    return registration == null;
  }

  private Refusal away() {
    return closed ? Refusal.nodeClosed() : new Refusal(Refusal.Kind.NO_RENDEZVOUS, whyAway);
  }

  void close() {
    closed = true;
    revocations.close();
    Registration current = registration;
    if (current != null) {
      current.link.finish();
      current.link.close();
    }
    Resources.closeQuietly(abandoned.getAndSet(null));
    Thread running = thread;
    if (running != null) {
      running.interrupt();
      Threads.join(running, Background.STOP_TIMEOUT);
    }
  }
}
