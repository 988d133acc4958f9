package io.weft.runtime;

import io.weft.Access;
import io.weft.Connection;
import io.weft.internal.log.Log;
import io.weft.internal.log.LogRateLimiter;
import io.weft.internal.text.Text;
import io.weft.site.Caller;
import io.weft.site.StackPolicy;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.trust.Credential;
import java.net.BindException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The services of a node, and the rules by which a peer's connection reaches one. */
final class Admission {
  private static final Log LOG = Log.named("io.weft");
  private static final int MAX_SERVICE_CHARS = 128;

  /** In each period of the rate limiter. */
  private static final int MAX_REFUSALS_LOGGED = 1000;

  /** Where the connections to one service go. Neither method blocks. */
  interface Service {

    Access access();

    /** Returns whether the share of that issued ticket has room for one more connection. */
    boolean hasRoom(String ticket);

    /** Takes over a connection, and aborts it if the service has closed. */
    void deliver(Connection connection);

    void close();
  }

  /** Opens the connection that has won. It does not block. */
  interface Winner {
    Connection open() throws Refusal;
  }

  private final LocalNode local;
  private final CalledPeers called = new CalledPeers();
  private final LogRateLimiter refusals = new LogRateLimiter(MAX_REFUSALS_LOGGED, null);
  private final Map<String, Service> services = new ConcurrentHashMap<>();

  /** Guarded by this. */
  private boolean closed;

  Admission(LocalNode local) {
    this.local = local;
  }

  static String checkName(String service) {
    if (service.isBlank()
        || service.length() > MAX_SERVICE_CHARS
        || !Text.printable(service).equals(service)) {
      throw new IllegalArgumentException(
          "bad service \"%s\": expected 1 to %d characters, and no control character"
              .formatted(Text.printable(service), MAX_SERVICE_CHARS));
    }
    return service;
  }

  void add(String name, Service service) throws BindException {
    if (services.putIfAbsent(checkName(name), service) != null) {
      throw new BindException(local.name() + " already listens on " + name);
    }
  }

  void remove(String name, Service service) {
    services.remove(name, service);
  }

  /** Checks the site's limits on peers and services, which hold in both directions. */
  void checkOpen(StackRequest request) throws Refusal {
    Optional<String> closed = local.policy().whyClosed(request);
    if (closed.isPresent()) {
      throw new Refusal(Refusal.Kind.DENIED, closed.get());
    }
  }

  /** Lets a peer that this node has called use the services that take callbacks. */
  void allowCallbacks(Connection outgoing) {
    called.add(outgoing.peer(), outgoing.peerOwner());
  }

  void check(StackRequest request, Credential peer, Assembly assembly) throws Refusal {
    String name = Objects.requireNonNullElse(request.service(), "");
    checkOpen(request);
    Service service = services.get(name);
    // This comes first, so that a peer that an <allow> excludes learns nothing of the service.
    admit(request, peer, service == null ? new Access.Everyone() : service.access());
    if (service == null) {
      throw new Refusal(Refusal.Kind.NO_SERVICE, "nothing listens on " + name);
    }
    if (!service.hasRoom(peer.originId())) {
      throw new Refusal(
          Refusal.Kind.DENIED,
          name + " has no room for more connections of ticket " + peer.originId());
    }
    checkStack(request, assembly);
  }

  private SiteRules.Admitted admit(StackRequest request, Credential peer, Access access)
      throws Refusal {
    String service = Objects.requireNonNullElse(request.service(), "");
    boolean mayCallBack =
        access.equals(Access.WITH_CALLBACKS)
            && called.contains(request.peer().toString(), peer.owner());
    Caller caller = new Caller(request.peer(), peer.owner(), mayCallBack);
    SiteRules.Admitted facts = new SiteRules.Admitted(local.owner(), caller, access);
    Optional<String> refusal = local.rules().whyRefused(facts, service);
    if (refusal.isPresent()) {
      String line = Text.printable(local.name() + " refused a connection: " + refusal.get());
      if (refusals.tryAcquire(line)) { // One connect proposes several stacks.
        LOG.warn(line);
      }
      throw new Refusal(Refusal.Kind.DENIED, refusal.get());
    }
    return facts;
  }

  /** Checks the stack alone. A connection may need a new path after its service has closed. */
  void checkStack(StackRequest request, Assembly assembly) throws Refusal {
    Assembly only = local.onlyAssembly().orElse(null);
    if (only == null) {
      checkListed(local.policy(), request, assembly);
    } else if (!only.equals(assembly)) {
      throw new Refusal(Refusal.Kind.ASSEMBLY, "it was started to use only " + only, List.of(only));
    }
  }

  static void checkListed(StackPolicy policy, StackRequest request, Assembly assembly)
      throws Refusal {
    Optional<String> unlisted = policy.whyUnlisted(request, assembly);
    if (unlisted.isPresent()) {
      throw new Refusal(Refusal.Kind.ASSEMBLY, unlisted.get(), policy.candidates(request));
    }
  }

  /**
   * Opens a connection and gives it to its service, in one step. A closing node gives each open
   * connection a clean end, which one that no service has seen must not get.
   */
  synchronized void deliver(Conversation stack, Winner winner) throws Refusal {
    if (closed) {
      throw Refusal.nodeClosed();
    }
    Service service = services.get(stack.request.service());
    if (service == null) {
      winner.open().abort();
      return;
    }
    // Another listener may have taken the name since the proposal.
    stack.recordAdmission(admit(stack.request, stack.peerCredential(), service.access()));
    service.deliver(winner.open());
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    services.values().forEach(Service::close);
    services.clear();
  }
}
