package io.weft.runtime.connection;

import io.weft.Access;
import io.weft.Connection;
import io.weft.NodeName;
import io.weft.internal.log.Log;
import io.weft.internal.log.LogRateLimiter;
import io.weft.internal.text.Spelling;
import io.weft.internal.text.Text;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.SiteRules;
import io.weft.runtime.negotiate.StackNegotiation;
import io.weft.runtime.select.RaceOutcome;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.SetupException.Kind;
import io.weft.runtime.signal.Signal;
import io.weft.site.Caller;
import io.weft.site.StackPolicy;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.trust.Credential;
import java.net.BindException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The services that a node listens on, and the access control for incoming connections. */
public final class ServiceRegistry {
  private static final Log LOG = Log.named("io.weft");
  private static final int MAX_SERVICE_CHARS = 128;
  private static final String RESERVED_PREFIX = "weft.";

  /** In each period of the rate limiter. */
  private static final int MAX_REFUSALS_LOGGED = 1000;

  /** Receives the connections to one service. No method blocks. */
  interface Service {
    Access access();

    /** Returns false while the service is to count as absent. */
    default boolean isAvailable() {
      return true;
    }

    /** Returns whether the share of that issued ticket has room for one more connection. */
    boolean hasRoom(String ticket);

    /** Takes over a connection, and aborts it if the service has closed. */
    void deliver(Connection connection);

    void close();
  }

  private final LocalNode local;
  private final CalledPeers called = new CalledPeers();
  private final LogRateLimiter refusals = new LogRateLimiter(MAX_REFUSALS_LOGGED, null);
  private final Map<String, Service> services = new ConcurrentHashMap<>();

  /** Guarded by this. */
  private boolean closed;

  public ServiceRegistry(LocalNode local) {
    this.local = local;
  }

  public static String checkName(String service) {
    if (service.isBlank()
        || service.length() > MAX_SERVICE_CHARS
        || !Text.printable(service).equals(service)) {
      throw new IllegalArgumentException(
          "bad service \"%s\": expected 1 to %s characters, and no control character"
              .formatted(Text.printable(service), MAX_SERVICE_CHARS));
    }
    return service;
  }

  public void add(String name, Service service) throws BindException {
    if (services.putIfAbsent(checkName(name), service) != null) {
      throw new BindException(local.name() + " already listens on " + name);
    }
  }

  void remove(String name, Service service) {
    services.remove(name, service);
  }

  /** Checks the site's limits on peers and services, which hold in both directions. */
  public void checkPeerAndService(StackRequest request) throws SetupException {
    Optional<String> closed = local.policy().whyClosed(request);
    if (closed.isPresent()) {
      throw new SetupException(Kind.DENIED, closed.get());
    }
  }

  /** Lets a peer that this node has called use the services that take callbacks. */
  public void allowCallbacks(Connection outgoing) {
    called.add(outgoing.peer(), outgoing.peerOwner());
  }

  public void check(StackRequest request, Credential peer, Assembly assembly)
      throws SetupException {
    String name = Objects.requireNonNullElse(request.service(), "");
    checkPeerAndService(request);
    Service service = findAvailable(name);
    // This comes first, so that a peer that an <allow> excludes learns nothing of the service.
    admit(request, peer, service == null ? new Access.Everyone() : service.access());
    if (service == null) {
      throw new SetupException(
          Kind.NO_SERVICE,
          "nothing listens on " + name,
          List.of(),
          offer(name, usableBy(request.peer(), peer)));
    }
    if (!service.hasRoom(peer.originId())) {
      throw new SetupException(
          Kind.DENIED, name + " has no room for more connections of ticket " + peer.originId());
    }
    checkStack(request, assembly);
  }

  private @Nullable Service findAvailable(String name) {
    Service service = services.get(name);
    return service != null && service.isAvailable() ? service : null;
  }

  /** Returns whether a service is there and admits a peer. It logs nothing. */
  boolean admits(StackRequest request, Credential peer) {
    String name = Objects.requireNonNullElse(request.service(), "");
    Service service = findAvailable(name);
    return service != null
        && local.policy().whyClosed(request).isEmpty()
        && local.rules().whyRefused(facts(request, peer, service.access()), name).isEmpty();
  }

  /** Returns the sorted names of the services that admit a peer, without Weft's reserved ones. */
  public List<String> usableBy(NodeName peer, Credential credential) {
    return services.keySet().stream()
        .filter(name -> !name.startsWith(RESERVED_PREFIX))
        .filter(name -> admits(new StackRequest(peer, name), credential))
        .sorted()
        .toList();
  }

  /** Chooses a few services for the caller to suggest, among them the most similar one. */
  private static List<String> offer(String wrong, List<String> usable) {
    return Stream.concat(Spelling.nearest(wrong, usable).stream(), usable.stream())
        .distinct()
        .limit(Signal.MAX_OFFERED)
        .toList();
  }

  /** Returns those of a peer's services that this node's own policy lets it use. */
  public List<String> permitted(NodeName peer, List<String> offered) {
    return offered.stream()
        .filter(service -> local.policy().whyClosed(new StackRequest(peer, service)).isEmpty())
        .toList();
  }

  private SiteRules.Admitted admit(StackRequest request, Credential peer, Access access)
      throws SetupException {
    String service = Objects.requireNonNullElse(request.service(), "");
    SiteRules.Admitted facts = facts(request, peer, access);
    Optional<String> refusal = local.rules().whyRefused(facts, service);
    if (refusal.isPresent()) {
      String line = Text.printable(local.name() + " refused a connection: " + refusal.get());
      if (refusals.tryAcquire(line)) { // One connect proposes several stacks.
        LOG.warn(line);
      }
      throw new SetupException(Kind.DENIED, refusal.get());
    }
    return facts;
  }

  private SiteRules.Admitted facts(StackRequest request, Credential peer, Access access) {
    boolean mayCallBack =
        access.equals(Access.WITH_CALLBACKS)
            && called.contains(request.peer().toString(), peer.owner());
    boolean narrower = peer.isNarrowerThan(local.ticket().credential());
    Caller caller = new Caller(request.peer(), peer.owner(), mayCallBack, narrower);
    return new SiteRules.Admitted(local.owner(), caller, access);
  }

  /** Checks the stack alone. A connection may need a new path after its service has closed. */
  public void checkStack(StackRequest request, Assembly assembly) throws SetupException {
    Assembly only = local.onlyAssembly().orElse(null);
    if (only == null) {
      checkListed(local.policy(), request, assembly);
    } else if (!only.equals(assembly)) {
      throw new SetupException(Kind.ASSEMBLY, "it was started to use only " + only, List.of(only));
    }
  }

  public static void checkListed(StackPolicy policy, StackRequest request, Assembly assembly)
      throws SetupException {
    Optional<String> unlisted = policy.whyUnlisted(request, assembly);
    if (unlisted.isPresent()) {
      throw new SetupException(Kind.ASSEMBLY, unlisted.get(), policy.candidates(request));
    }
  }

  /**
   * Opens a connection and gives it to its service, in one step. A closing node gives each open
   * connection a clean end, which one that no service has seen must not get.
   */
  public synchronized void deliver(StackNegotiation stack, RaceOutcome outcome)
      throws SetupException {
    if (closed) {
      throw SetupException.nodeClosed();
    }
    Service service = services.get(stack.request.service());
    if (service == null) {
      new DataConnection(stack, List.of(), outcome).abort();
      return;
    }
    // Another listener may have taken the name since the proposal.
    stack.recordAdmission(admit(stack.request, stack.peerCredential(), service.access()));
    service.deliver(new DataConnection(stack, List.of(), outcome));
  }

  public void close() {
    synchronized (this) {
      closed = true;
    }
    services.values().forEach(Service::close);
    services.clear();
  }

  /**
   * The peers that may connect back to this node, because it connected to them with callbacks
   * allowed. The key includes the owner, since another ticket may take the name later.
   */
  private static final class CalledPeers {
    /** Beyond this, the peer that was called longest ago is forgotten. */
    private static final int MAX_PEERS = 65_536;

    private record Key(String name, String owner) {}

    /** Guarded by this. */
    private final SequencedSet<Key> peers = new LinkedHashSet<>();

    synchronized void add(String name, String owner) {
      peers.addLast(new Key(name, owner));
      if (peers.size() > MAX_PEERS) {
        peers.removeFirst();
      }
    }

    synchronized boolean contains(String name, String owner) {
      return peers.contains(new Key(name, owner));
    }
  }
}
