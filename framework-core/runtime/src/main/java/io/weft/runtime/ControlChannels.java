package io.weft.runtime;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.limit.FairShare;
import io.weft.internal.log.Log;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The table of control channels. It opens one on first use, and only one for a pair: when two
 * hellos cross, the one from the node whose name sorts first goes ahead.
 *
 * <p>Lock order: an introduction's lock, then this one. Nothing is sent or closed under this one.
 */
final class ControlChannels implements BootstrapChannel.Inbox, ControlConnector {
  private static final Log LOG = Log.named("io.weft");
  private static final int INTRODUCTIONS_PER_TICKET = 1024;
  private static final int INTRODUCTIONS_IN_RESERVE = 256;
  private static final int TICKS_PER_PROBE = 2;

  private final NodeParts node;
  private final BootstrapChannel bootstrap;

  private final ControlLoop loop = new ControlLoop(this::tick);

  /** The introductions that peers have begun, and that have not ended. */
  private final FairShare unfinished =
      new FairShare(INTRODUCTIONS_PER_TICKET, INTRODUCTIONS_IN_RESERVE);

  // Changed under this.
  private final Map<NodeName, Remote> remotes = new ConcurrentHashMap<>();
  private final Map<NodeName, Introduction> opening = new ConcurrentHashMap<>();
  private final Map<String, Introduction> sessions = new ConcurrentHashMap<>();
  private boolean closed;

  /** For the loop's thread: how long each introduction has been under way. */
  private Map<Introduction, Integer> ages = Map.of();

  ControlChannels(NodeParts node, BootstrapChannel bootstrap) {
    this.node = node;
    this.bootstrap = bootstrap;
  }

  /** Returns the process that has that name, with a control channel that was open just now. */
  Remote reach(NodeName name, Deadline deadline) throws IOException {
    return reach(name, null, deadline);
  }

  @Override
  public PeerProcess connect(NodeName name, @Nullable PeerChannel unwanted, Deadline deadline)
      throws IOException {
    return reach(name, unwanted, deadline).peer();
  }

  private Remote reach(NodeName name, @Nullable PeerChannel unwanted, Deadline deadline)
      throws IOException {
    Backoff backoff = new Backoff(Duration.ofMillis(500));
    while (true) {
      Remote remote = remotes.get(name);
      if (remote != null && remote.control().connectedWithout(unwanted)) {
        return remote;
      }
      Introduction introduction = introduce(name, unwanted);
      if (introduction == null) {
        continue;
      }
      if (!Background.await(introduction.outcome, deadline)) {
        throw introduction.tardiness();
      }
      IOException failure = introduction.outcome.join().orElse(null);
      boolean superseded = Refusal.is(failure, Refusal.Kind.CHANNEL_LOST);
      if (failure != null && ((introduction.caller && !superseded) || deadline.expired())) {
        throw failure;
      }
      if (failure != null) {
        backoff.pause(deadline);
      }
    }
  }

  /** Returns the introduction to wait for, or null if there is a channel by now. */
  private synchronized @Nullable Introduction introduce(
      NodeName name, @Nullable PeerChannel unwanted) throws Refusal {
    if (closed) {
      throw Refusal.nodeClosed();
    }
    Remote remote = remotes.get(name);
    if (remote != null && remote.control().connectedWithout(unwanted)) {
      return null;
    }
    if (name.equals(node.local().name())) {
      remotes.put(name, Remote.self(node, this));
      loop.start();
      return null;
    }
    Introduction introduction = opening.get(name);
    if (introduction == null) {
      introduction =
          new Introduction(node, bootstrap, this, name, LocalNode.RANDOM.nextLong(), true);
      enter(introduction);
      Threads.startVirtual("weft-introduce", introduction::call);
    }
    return introduction;
  }

  private void enter(Introduction introduction) {
    opening.put(introduction.peer, introduction);
    sessions.put(key(introduction.peer, introduction.session), introduction);
    loop.start();
  }

  @Override
  public void routed(BootstrapMessage.Routed message) {
    NodeName from = message.from();
    Envelope envelope;
    try {
      envelope = Envelope.decode(message.payload()).orElse(null);
    } catch (ProtocolException e) {
      LOG.debug("a bad message from " + from, e);
      return;
    }
    if (envelope == null) {
      return;
    }
    Introduction.Arrival arrival = new Introduction.Arrival(envelope, message.fromAddress());
    Introduction known = sessions.get(key(from, envelope.session()));
    if (known != null) {
      known.receive(arrival);
    } else if (envelope.kind() == Envelope.Kind.HELLO) {
      answer(from, arrival);
    } else if (envelope.kind() == Envelope.Kind.PROBE) {
      reply(from, Envelope.saying(Envelope.Kind.RETRY, envelope.session(), "it has restarted"));
    }
  }

  private void answer(NodeName from, Introduction.Arrival hello) {
    long session = hello.envelope().session();
    Introduction incoming = new Introduction(node, bootstrap, this, from, session, false);
    try {
      node.admission().checkOpen(new StackRequest(from, null));
      Envelope welcome = incoming.answer(hello);
      Optional<Introduction> replaced = makeWayFor(incoming);
      replaced.ifPresent(old -> old.fail(crossed()));
      incoming.post(welcome);
    } catch (Refusal e) {
      node.audit().distrusted(from, e);
      incoming.fail(e);
      reply(from, Envelope.refusing(session, e));
    }
  }

  private synchronized Optional<Introduction> makeWayFor(Introduction incoming) throws Refusal {
    Introduction other = opening.get(incoming.peer);
    if (closed) {
      throw Refusal.nodeClosed();
    }
    if (other != null && other.caller && node.local().name().compareTo(incoming.peer) < 0) {
      throw crossed();
    }
    String ticket = incoming.peerTicket();
    if (!unfinished.tryTake(ticket, 1)) {
      throw new Refusal(
          Refusal.Kind.CHANNEL_LOST,
          "it is opening too many control channels for ticket " + ticket);
    }
    Background.whenDone(incoming.outcome, () -> unfinished.release(ticket, 1));
    enter(incoming);
    return Optional.ofNullable(other);
  }

  private static String key(NodeName peer, long session) {
    return peer + " " + session;
  }

  private static Refusal crossed() {
    return new Refusal(Refusal.Kind.CHANNEL_LOST, "both ends called at once");
  }

  /** Sends an answer whose loss the peer's own time limit covers. */
  void reply(NodeName to, Envelope envelope) {
    try {
      bootstrap.route(to, envelope.encode());
    } catch (Refusal rendezvousAway) {
      // The bootstrap channel reports its own loss.
    }
  }

  @Override
  public void undeliverable(BootstrapMessage.Undeliverable bounce) {
    NodeName to = bounce.to();
    Refusal reason =
        bounce.absent()
            ? new Refusal(
                Refusal.Kind.NO_NODE, bounce.reason() + " (\"weft nodes\" lists those that are)")
            : new Refusal(Refusal.Kind.DENIED, bounce.reason());
    Optional.ofNullable(remotes.get(to))
        .ifPresent(remote -> remote.control().learn(bounce.departed()));
    Optional.ofNullable(opening.get(to)).ifPresent(introduction -> introduction.fail(reason));
  }

  @Override
  public void lost(Refusal reason) {
    opening.values().forEach(introduction -> introduction.fail(reason));
  }

  List<Remote> remotes() {
    return List.copyOf(remotes.values());
  }

  /**
   * Returns the record of that process, which keeps its connections across control channels.
   *
   * @throws Refusal if this node is still connected to another owner's process of that name. A
   *     server that has lost its state can give the name away.
   */
  synchronized Remote remoteFor(PeerProcess process) throws Refusal {
    Remote known = remotes.get(process.name);
    if (known != null && known.peer().update(process)) {
      return known;
    }
    if (known != null
        && known.control().connected()
        && known.peer().credentials().whyEnded().isEmpty()
        && !known.peer().credential().owner().equals(process.credential().owner())) {
      throw new Refusal(
          Refusal.Kind.DENIED,
          "%s is still connected to a %s of another owner; stop that one or choose another name"
              .formatted(node.local().name(), process.name));
    }
    return new Remote(node, this, process);
  }

  /** Makes a negotiated link the control channel to its peer, in place of any other. */
  ControlChannel install(Remote remote, Introduction origin, BlockingLink link, Assembly assembly) {
    ControlChannel channel =
        new ControlChannel(node.local(), remote, origin, origin.trust, loop, link, assembly);
    Optional<PeerChannel> replaced;
    synchronized (this) {
      replaced =
          Optional.ofNullable(remotes.put(origin.peer, remote)).map(old -> old.control().current());
      remote.peer().credentials().show(origin.trust);
      remote.control().attach(channel);
      opening.remove(origin.peer, origin);
    }
    replaced.ifPresent(old -> old.close("a new one took its place"));
    channel.start();
    return channel;
  }

  /** Forgets an introduction that has failed, or whose channel has ended. */
  synchronized void withdraw(Introduction introduction) {
    opening.remove(introduction.peer, introduction);
    sessions.remove(key(introduction.peer, introduction.session), introduction);
  }

  @Override
  public synchronized void forget(PeerProcess peer) {
    Remote remote = remotes.get(peer.name);
    if (remote != null && remote.peer().equals(peer) && !remote.control().connected()) {
      remotes.remove(peer.name);
    }
  }

  private void tick() {
    Map<Introduction, Integer> older = new HashMap<>();
    for (Introduction introduction : opening.values()) {
      int age = ages.getOrDefault(introduction, 0) + 1;
      older.put(introduction, age);
      // The caller's own thread reports its timeout, with better reasons.
      if (!introduction.caller && introduction.deadline.expired()) {
        introduction.fail(new SocketTimeoutException("the caller did not finish"));
      } else if (age % TICKS_PER_PROBE == 0) {
        Threads.startVirtual("weft-probe", introduction::probe);
      }
    }
    ages = older;
    for (Remote remote : remotes.values()) {
      Optional.ofNullable(remote.control().current()).ifPresent(PeerChannel::tick);
    }
    node.conversations().abortEach(Conversation::whyTicketEnded);
    node.conversations().tick();
    remotes.values().forEach(this::reopenToRenew);
  }

  /** Connections outlive their control channel, and only a new one can carry a renewal to them. */
  private void reopenToRenew(Remote remote) {
    if (remote.peer().credentials().lacksRenewal()
        && !remote.control().connected()
        && !bootstrap.isAway()) {
      try {
        introduce(remote.peer().name, null);
      } catch (Refusal nodeClosed) {
        // Its connections are ending anyway.
      }
    }
  }

  @Override
  public void checkBootstrap() {
    bootstrap.check();
  }

  @Override
  public void awaitBootstrap(Deadline deadline) throws InterruptedIOException {
    bootstrap.awaitReturn(deadline);
  }

  void unload(Provider provider) {
    remotes.values().forEach(remote -> remote.peer().resources().clear(provider::equals));
  }

  /** Opens no more channels. The open ones end with the node's conversations. */
  void stopOpening() {
    synchronized (this) {
      closed = true;
    }
    opening.values().forEach(introduction -> introduction.decline(Refusal.nodeClosed()));
  }

  void close() {
    loop.close();
    remotes.values().forEach(remote -> remote.peer().resources().close());
  }
}
