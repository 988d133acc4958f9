package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.ListNodes;
import io.weft.bootstrap.BootstrapMessage.NodeList;
import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Pong;
import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.bootstrap.BootstrapMessage.Unknown;
import io.weft.internal.text.Glob;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One node, from its claim of a name until it leaves.
 *
 * <p>The connection's thread reads, and writes the answers to the node's own requests, so a node
 * that does not read holds up only itself. A second thread writes what is in the outbox.
 */
final class Session {
  /** An entry takes at most 230 bytes, so these fit in a frame. */
  private static final int ENTRIES_PER_MESSAGE = 200;

  /** Listing this many nodes costs about as much as one message. */
  private static final int ENTRIES_PER_UNIT = 20;

  final Entry entry;
  final Outbox outbox;

  /** A renewal replaces it, under the lock of {@link Residents}. */
  volatile Fact.Holder holder;

  private final Client client;
  private final Registry registry;
  private final SessionTickets tickets;
  private final Limits limits;
  private final Log log;
  private final Meter meter;
  private final Thread reader = Thread.currentThread();
  private final CountDownLatch released = new CountDownLatch(1);
  private final AtomicBoolean asked = new AtomicBoolean();

  /** For the reader, which logs only the first message that it refuses. */
  private boolean refusedBefore;

  // Guarded by this, which is taken before the outbox.
  private long pongs;
  private @Nullable Deadline probeEnds;
  private @Nullable String dismissal;
  private boolean ended;

  /** Makes a session for the calling thread to run. */
  Session(
      Client client,
      Register register,
      Registry registry,
      SessionTickets tickets,
      Limits limits,
      Log log)
      throws Refusal {
    this.tickets = tickets;
    this.client = client;
    this.registry = registry;
    this.limits = limits;
    this.log = log;
    outbox = new Outbox(limits.get(Limit.QUEUE_SIZE));
    meter = new Meter(register.name(), limits);
    entry =
        new Entry(
            register.name(), register.incarnation(), Text.hostPort(client.address), Instant.now());
    holder =
        new Fact.Holder(
            entry,
            register.attempt(),
            tickets.proof(register.signature()),
            Fact.State.LIVE,
            Instant.EPOCH,
            client.credential);
  }

  /** Claims the name and serves the node. It only ever ends with the reason why. */
  void run() throws IOException {
    Quota.Place place = registry.admit(client, entry.name());
    boolean departed = false;
    boolean mayReturn = false;
    try {
      client.expulsion = this::dismiss;
      registry.claim(this);
      tickets.registered();
      serve();
    } catch (IOException e) {
      departed =
          e instanceof EOFException
              || e.getCause() instanceof EOFException
              || Text.reason(e).contains("reset");
      String reason = end();
      mayReturn = reason == null && !(e instanceof EOFException);
      throw reason != null ? new Refusal(reason) : e;
    } finally {
      end();
      place.release();
      registry.release(this, departed, mayReturn);
      released.countDown();
    }
  }

  /** An incarnation is no secret, so the key must be the same too. */
  boolean isSameProcess(Session other) {
    return entry.incarnation() == other.entry.incarnation()
        && client.credential.chain().equals(other.client.credential.chain());
  }

  private void serve() throws IOException {
    // First, so that the node answers no peer without them.
    for (BootstrapMessage list : tickets.lists()) {
      answer(list);
    }
    answer(new Registered(client.address, Instant.now()));
    Thread.ofVirtual().name("weft-rendezvous-outbox").start(this::emptyOutbox);
    log.event(entry.name() + " joined from " + client);
    log.audit.joined(entry.name(), client);
    try {
      while (!reader.isInterrupted()) {
        handle(next());
      }
      throw new InterruptedIOException();
    } catch (IOException e) {
      String reason =
          reader.isInterrupted() ? "the rendezvous closed its connection" : Text.reason(e);
      log.event(entry.name() + " left: " + reason);
      log.audit.left(entry.name(), client, reason);
      throw e;
    }
  }

  private BootstrapMessage next() throws IOException {
    try {
      return client.receive(Deadline.after(limits.time(Limit.SILENCE_TIME)));
    } catch (SocketTimeoutException e) {
      throw new Refusal(limits.explain("the node was silent for too long", Limit.SILENCE_TIME));
    }
  }

  private void handle(BootstrapMessage message) throws IOException {
    if (!(message instanceof Route)) {
      meter.pace(SessionTickets.cost(message));
    }
    switch (message) {
      case Route route -> route(route);
      case ListNodes request -> list(request);
      case Ping _ -> answer(new Pong());
      case Pong _ -> notePong();
      case BootstrapMessage.Revoked revoked -> tickets.receive(revoked);
      case BootstrapMessage.Renew renew -> {
        tickets.renew(renew.renewal());
        registry.renew(
            this, holder.provedBy(tickets.proof(renew.claimSignature()), client.credential));
        log.event(entry.name() + " goes on from " + client);
      }
      case BootstrapMessage.Report report -> {
        if (asked.getAndSet(false)) {
          registry.report(this, report);
        }
      }
      case Unknown _ -> {}
      default ->
          throw new Refusal("a registered node may not send " + message.getClass().getSimpleName());
    }
  }

  private void route(Route route) throws IOException {
    Optional<String> refusal = meter.whyRefused(route.payload().length);
    if (refusal.isPresent()) {
      if (!refusedBefore) {
        log.event("refused a message from " + client + ": " + refusal.get());
      }
      log.audit.refused(client, refusal.get());
      refusedBefore = true;
      answer(new Undeliverable(route.to(), false, refusal.get()));
      return;
    }
    Routed routed = new Routed(entry.name(), client.address.getAddress(), route.payload());
    var failure = registry.route(route.to(), routed, holder.ticket());
    if (failure.isPresent()) {
      answer(failure.get());
    }
  }

  private void list(ListNodes request) throws IOException {
    meter.pace(registry.size() / ENTRIES_PER_UNIT);
    List<Entry> all = registry.list(new Glob(request.pattern().toLowerCase(Locale.ROOT)));
    int from = 0;
    do {
      int to = Math.min(all.size(), from + ENTRIES_PER_MESSAGE);
      answer(new NodeList(request.request(), all.subList(from, to), to == all.size()));
      from = to;
    } while (from < all.size());
  }

  private void answer(BootstrapMessage message) throws IOException {
    client.send(message, Deadline.after(limits.time(Limit.SILENCE_TIME)));
  }

  private void emptyOutbox() {
    try {
      for (byte[] message; (message = outbox.take()) != null; ) {
        client.send(message, Deadline.after(limits.time(Limit.SILENCE_TIME)));
      }
    } catch (IOException | InterruptedException e) {
      client.link.close(); // The reader notices, and reports it.
    }
  }

  /** Asks the node which paths it uses. One answer then counts. */
  void askForReport() {
    asked.set(true);
    outbox.offer(MessageQueue.SERVER, new BootstrapMessage.Inquire().encode());
  }

  /**
   * Returns whether this session keeps its name against a claimant. Against its own owner it must
   * answer a ping in time. Against another it must only not end, which it may be about to do.
   */
  boolean keepsNameAgainst(Fact.Holder claimant) throws InterruptedIOException {
    boolean answers = answersProbe();
    if (answers || holder.sameOwner(claimant)) {
      return answers;
    }
    if (!outbox.isClosed()) {
      return true;
    }
    try {
      released.await(); // Only then is any reservation in the directory.
      return false;
    } catch (InterruptedException e) {
      throw Threads.closing();
    }
  }

  /** Returns whether the node answers a ping in time. Callers that overlap share one ping. */
  private synchronized boolean answersProbe() throws InterruptedIOException {
    if (probeEnds == null) {
      probeEnds = Deadline.after(limits.time(Limit.PROBE_TIME));
      outbox.putFirst(new Ping().encode());
    }
    Deadline deadline = probeEnds;
    long before = pongs;
    try {
      while (pongs == before && !ended && !deadline.expired()) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline.remainingNanos());
      }
    } catch (InterruptedException e) {
      throw Threads.closing();
    }
    return pongs != before && !ended;
  }

  private synchronized void notePong() {
    pongs++;
    probeEnds = null;
    notifyAll();
  }

  /** Ends the session from another thread, and has the node told why. */
  synchronized void dismiss(String reason) {
    if (!ended) {
      dismissal = reason;
      reader.interrupt();
    }
  }

  /** Returns the reason given to {@link #dismiss}, if any, and takes back its interrupt. */
  private synchronized @Nullable String end() {
    if (!ended && dismissal != null) {
      Thread.interrupted();
    }
    ended = true;
    outbox.close();
    notifyAll();
    return dismissal;
  }
}
