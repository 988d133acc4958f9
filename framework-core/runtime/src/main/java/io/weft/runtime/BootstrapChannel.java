package io.weft.runtime;

import io.weft.ConfigException;
import io.weft.Member;
import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.Pace;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.Backoff;
import io.weft.support.Resources;
import io.weft.support.Text;
import io.weft.support.link.BlockingLink;
import io.weft.support.wire.FrameReader;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * A node's connection to its rendezvous. It has a platform thread, so that it answers the probe for
 * its name even while the application's virtual threads are busy, and it rejoins after a loss.
 */
final class BootstrapChannel {

  private static final Duration CHECK_TIME = Duration.ofSeconds(2);
  private static final Duration TIME_TO_BE_MISSED = Duration.ofMillis(5);
  private static final int MAX_NODES_LISTED = 1_000_000;

  /** Gets what arrives, on the channel's thread. */
  interface Inbox {
    void routed(NodeName from, InetAddress fromAddress, byte[] payload);

    /**
     * Learns of a message that was dropped, and which incarnation is known to have left, if any.
     */
    void undeliverable(NodeName to, Refusal reason, OptionalLong departed);

    void lost(Refusal reason);
  }

  private record Registration(
      BlockingLink link, FrameReader frames, String where, ServerTalk tickets) {}

  private record Listed(String name, String address, Instant since) implements Member {}

  /** Answers the rendezvous's inquiries, unless the node keeps its paths to itself. */
  volatile @Nullable PathReporter reporter;

  private final LocalNode local;
  private final Hosts hosts;
  private final AtomicReference<@Nullable Link> abandoned = new AtomicReference<>();
  private final AtomicLong attempts = new AtomicLong();
  private final AtomicLong lastRequest = new AtomicLong();
  private final Map<Long, Mailbox<BootstrapMessage.NodeList>> requests = new ConcurrentHashMap<>();
  private final AtomicLong framesHeard = new AtomicLong();
  private final AtomicBoolean checking = new AtomicBoolean();
  private volatile @Nullable Registration registration;

  private volatile String whyAway = "the node has not joined";
  private volatile Deadline backSoon = Deadline.after(Duration.ZERO);
  private volatile CompletableFuture<Boolean> back = new CompletableFuture<>();
  private volatile Deadline missedUntil = Deadline.after(Duration.ZERO);
  private volatile @Nullable Thread thread;
  private volatile boolean closed;

  BootstrapChannel(LocalNode local, Hosts hosts) {
    this.local = local;
    this.hosts = hosts;
  }

  /** Registers, waiting for an absent rendezvous as long as the user asked. */
  void join(Inbox inbox) throws IOException {
    Patience patience = new Patience(local.waitFor());
    Backoff backoff = new Backoff(Duration.ofMillis(500));
    while (registration == null) {
      try {
        register();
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
    thread = Thread.ofPlatform().name("weft-bootstrap").daemon().start(() -> run(inbox));
  }

  private void register() throws IOException {
    Ticket shown = local.ticket();
    Hosts.Dialled dialled = hosts.findRendezvous();
    String where = "the rendezvous at " + Text.hostPort(dialled.address());
    BlockingLink link = new BlockingLink(dialled.link(), "the connection");
    Registration fresh =
        new Registration(
            link,
            new FrameReader(link),
            where,
            new ServerTalk(local, shown, hosts.serverOf(dialled)));
    try {
      write(
          fresh,
          new BootstrapMessage.Register(
              local.name(), local.incarnation(), attempts.getAndIncrement()));
      hosts.observed = awaitRegistered(fresh).observed().getAddress();
      registration = fresh;
      back.complete(true);
    } catch (IOException e) {
      if (e instanceof SocketTimeoutException) {
        giveUp(fresh);
      } else {
        link.close();
        hosts.avoidRendezvous();
      }
      throw e instanceof Refusal
          ? e
          : new Refusal(
              e.getCause() instanceof SSLException
                  ? Refusal.Kind.DENIED
                  : Refusal.Kind.NO_RENDEZVOUS,
              where + " did not register " + local.name() + ": " + Text.reason(e));
    }
  }

  private BootstrapMessage.Registered awaitRegistered(Registration fresh) throws IOException {
    Deadline deadline = Deadline.after(Pace.ANSWER_TIME);
    while (true) {
      BootstrapMessage answer = BootstrapMessage.decode(fresh.frames().read(deadline));
      if (answer instanceof BootstrapMessage.Registered registered) {
        return registered;
      }
      if (answer instanceof BootstrapMessage.Revoked revoked) {
        fresh.tickets().receive(revoked);
      }
      if (answer instanceof BootstrapMessage.Refused refused) {
        throw new Refusal(
            Refusal.Kind.DENIED,
            fresh.where() + " refused " + local.name() + ": " + Text.printable(refused.reason()));
      }
    }
  }

  private void run(Inbox inbox) {
    for (Registration current; (current = registration) != null; ) {
      try {
        serve(current, inbox);
      } catch (SocketTimeoutException e) {
        giveUp(current);
        whyAway = "lost " + current.where() + ": " + Text.reason(e);
      } catch (IOException e) {
        whyAway = "lost " + current.where() + ": " + Text.reason(e);
      }
      backSoon = Deadline.after(CHECK_TIME);
      back = new CompletableFuture<>();
      registration = null;
      if (current.link().isOpen()) {
        current.link().close(); // Otherwise close() is saying goodbye on it.
      }
      Refusal reason = away();
      requests.values().forEach(request -> request.close(() -> reason));
      inbox.lost(reason);
      if (!closed) {
        Log.warn(
            whyAway + ". What does not need it goes on, and " + local.name() + " will rejoin.");
        rejoin();
      }
    }
  }

  private void rejoin() {
    Backoff backoff = Pace.rejoining();
    boolean warned = false;
    for (boolean first = true; registration == null && !closed; first = false) {
      try {
        if (!first || !isMissed()) {
          backoff.pause(Deadline.NONE);
        }
        register();
        Log.info(local.name() + " has rejoined");
      } catch (IOException e) {
        whyAway = Text.reason(e);
        boolean lasting =
            e instanceof ConfigException
                || (e instanceof Refusal r && r.kind == Refusal.Kind.DENIED);
        if (!warned && !closed && lasting) {
          Log.warn(whyAway);
          warned = true;
        }
      }
    }
  }

  /** Tells whether another path has broken too, so that the first try cannot wait for its turn. */
  private boolean isMissed() throws InterruptedIOException {
    Background.sleep(Deadline.after(TIME_TO_BE_MISSED));
    return !missedUntil.expired();
  }

  private void serve(Registration current, Inbox inbox) throws IOException {
    Heartbeat heartbeat = new Heartbeat(local.interfaces(), local.ticket().rendezvous().size() > 1);
    while (!closed) {
      for (BootstrapMessage news : current.tickets().news()) {
        write(current, news);
      }
      current.tickets().checkServer();
      if (heartbeat.wantsPing()) {
        write(current, new BootstrapMessage.Ping());
      }
      byte[] frame;
      try {
        frame = current.frames().read(heartbeat.nextLook());
      } catch (SocketTimeoutException timeToLook) {
        continue;
      }
      heartbeat.heard();
      framesHeard.incrementAndGet();
      try {
        dispatch(current, BootstrapMessage.decode(frame), inbox);
      } catch (RuntimeException e) {
        Log.bug("could not handle a message from " + current.where(), e);
      }
    }
  }

  private void dispatch(Registration current, BootstrapMessage message, Inbox inbox)
      throws IOException {
    switch (message) {
      case BootstrapMessage.Routed routed ->
          inbox.routed(routed.from(), routed.fromAddress(), routed.payload());
      case BootstrapMessage.Undeliverable bounce ->
          inbox.undeliverable(
              bounce.to(),
              bounce.absent()
                  ? new Refusal(
                      Refusal.Kind.NO_NODE,
                      Text.printable(bounce.reason()) + " (\"weft nodes\" lists those that are)")
                  : new Refusal(Refusal.Kind.DENIED, Text.printable(bounce.reason())),
              bounce.departed());
      case BootstrapMessage.NodeList list -> {
        Mailbox<BootstrapMessage.NodeList> request = requests.get(list.request());
        if (request != null) {
          request.offer(list);
        }
      }
      case BootstrapMessage.Revoked revoked -> current.tickets().receive(revoked);
      case BootstrapMessage.Ping _ -> write(current, new BootstrapMessage.Pong());
      case BootstrapMessage.Inquire _ -> {
        var report = Optional.ofNullable(reporter).flatMap(PathReporter::report);
        if (report.isPresent()) {
          write(current, report.get());
        }
      }
      case BootstrapMessage.Refused refused ->
          throw new IOException(Text.printable(refused.reason()));
      default -> {}
    }
  }

  /** Another path has fallen silent, so this one is asked for a sign of life, or else replaced. */
  void check() {
    missedUntil = Deadline.after(CHECK_TIME);
    Registration current = registration;
    if (current != null && !checking.getAndSet(true)) {
      Background.start("check", () -> check(current));
    }
  }

  private void check(Registration current) {
    try {
      long before = framesHeard.get();
      write(current, new BootstrapMessage.Ping());
      // In steps, so that a pause of this process does not use up the time.
      for (int step = 0; step < 10 && framesHeard.get() == before; step++) {
        Background.sleep(Deadline.after(CHECK_TIME.dividedBy(10)));
      }
      if (framesHeard.get() == before) {
        current.link().condemn("it has stopped answering");
        giveUp(current);
      }
    } catch (IOException e) {
      current.link().abort(Text.reason(e));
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
      hosts.avoidRendezvous();
      Resources.closeQuietly(abandoned.getAndSet(silent.link().detach()));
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
    long id = lastRequest.incrementAndGet();
    Mailbox<BootstrapMessage.NodeList> answers = new Mailbox<>();
    requests.put(id, answers);
    try {
      send(new BootstrapMessage.ListNodes(id, "*"));
      List<Member> members = new ArrayList<>();
      Deadline deadline = Deadline.after(Pace.ANSWER_TIME);
      for (boolean last = false; !last; ) {
        BootstrapMessage.NodeList page = answers.take(deadline);
        if (page == null || members.size() > MAX_NODES_LISTED) {
          throw new IOException("the rendezvous did not finish its list of nodes");
        }
        for (var entry : page.entries()) {
          String address = Text.printable(entry.address());
          members.add(new Listed(entry.name().toString(), address, entry.since()));
        }
        last = page.last();
      }
      members.sort(Comparator.comparing(Member::name));
      return members;
    } catch (Refusal e) {
      throw new IOException(e.reason());
    } finally {
      requests.remove(id);
    }
  }

  private void send(BootstrapMessage message) throws Refusal {
    Registration current = registration;
    if (current == null) {
      throw away();
    }

    try {
      write(current, message);
    } catch (IOException e) {
      current.link().abort(Text.reason(e));
      throw new Refusal(
          Refusal.Kind.NO_RENDEZVOUS, "lost " + current.where() + ": " + Text.reason(e));
    }
  }

  /** An interrupt that is meant for one connection must not cut a frame that all depend on. */
  private synchronized void write(Registration to, BootstrapMessage message) throws IOException {
    ByteBuffer frame = FrameReader.frame(message.encode());
    Deadline deadline = Deadline.after(Pace.ANSWER_TIME);
    boolean interrupted = false;
    try {
      while (true) {
        try {
          to.link().write(frame, deadline);
          return;
        } catch (InterruptedIOException e) {
          if (!Thread.interrupted()) {
            throw e;
          }
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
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
    return closed ? Conversations.nodeClosed() : new Refusal(Refusal.Kind.NO_RENDEZVOUS, whyAway);
  }

  void close() {
    closed = true;
    Registration current = registration;
    if (current != null) {
      current.link().finish();
      current.link().close();
    }
    Resources.closeQuietly(abandoned.getAndSet(null));
    Thread running = thread;
    if (running != null) {
      running.interrupt();
      Background.awaitEnd(running);
    }
  }
}
