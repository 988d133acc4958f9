package io.weft.runtime;

import io.weft.Access;
import io.weft.ConfigException;
import io.weft.ConnectFailedException;
import io.weft.ConnectFailedException.Reason;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.EarlyConnection;
import io.weft.Explanation;
import io.weft.Listener;
import io.weft.Member;
import io.weft.MemberWatcher;
import io.weft.Node;
import io.weft.NodeConfig;
import io.weft.NodeName;
import io.weft.PeerPath;
import io.weft.Poller;
import io.weft.ProgramPorts;
import io.weft.RendezvousStatus;
import io.weft.ServiceListing;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.Backoff;
import io.weft.internal.text.Spelling;
import io.weft.internal.text.Text;
import io.weft.runtime.bootstrap.BootstrapChannel;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.concurrent.RetryPeriod;
import io.weft.runtime.connection.ConnectionPoller;
import io.weft.runtime.connection.NodePorts;
import io.weft.runtime.connection.PingService;
import io.weft.runtime.connection.ServiceListener;
import io.weft.runtime.connection.ServiceRegistry;
import io.weft.runtime.control.ControlChannelPool;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.negotiate.ConnectionAudit;
import io.weft.runtime.session.NodeParts;
import io.weft.runtime.session.PeerSession;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import io.weft.site.StackRequest;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The application's node. It wires the runtime together, retries connects, and shuts down in order.
 */
final class GridNode implements Node {
  /**
   * A restart of the peer uses one try. More losses mean that its control channels keep failing.
   */
  private static final int TRIES_PER_CONNECT = 3;

  /** More than a round trip by satellite. A false alarm costs only a new handshake. */
  private static final Duration PING_TIMEOUT_AFTER_CHANGE = Duration.ofMillis(700);

  private interface PeerCall<T> {
    T run(PeerSession session, Optional<Assembly> only, Deadline deadline) throws IOException;
  }

  private final LocalNode local;
  private final NodeParts parts;
  private final BootstrapChannel bootstrap;
  private final ServiceRegistry services;
  private final ControlChannelPool channels;
  private final TicketFileWatcher ticketWatcher;
  private final NetworkWatcher networkWatcher;
  private final PathReporter reporter;
  private final ProgramPorts ports;
  private final boolean reports;
  private final CleanupStack pollers = new CleanupStack();
  private final SiteFileWatcher siteWatcher;
  private final CleanupStack afterClose = new CleanupStack();

  /** Held while closing, so that a second closer returns only when the first is done. */
  private final Object closing = new Object();

  private volatile boolean closed;

  GridNode(LocalNode local, NodeConfig config) throws ConfigException {
    this.local = local;
    this.parts = NodeParts.create(local, ConnectionAudit.of(config, local.name()));
    this.reports = config.reports();
    this.bootstrap = new BootstrapChannel(local, parts.hosts().dialer());
    this.services = parts.services();
    this.ticketWatcher = new TicketFileWatcher(local);
    this.siteWatcher = new SiteFileWatcher(local, parts.stacks());
    this.channels = new ControlChannelPool(parts, bootstrap);
    this.ports = new NodePorts(local, services, parts.audit(), this::listen, this::sharesHost);
    this.networkWatcher = new NetworkWatcher(local.interfaces(), this::checkAfter);
    this.reporter = new PathReporter(parts, channels);
  }

  void join() throws IOException {
    services.add(PING_SERVICE, new PingService());
    ticketWatcher.start();
    siteWatcher.start();
    bootstrap.join(channels, reports ? reporter::report : Optional::empty);
    networkWatcher.start();
  }

  private void checkAfter(String change) {
    bootstrap.checkAfter(change, PING_TIMEOUT_AFTER_CHANGE);
    for (PeerSession session : channels.peers()) {
      Threads.startVirtual(
          "weft-check", () -> session.checkAfter(change, PING_TIMEOUT_AFTER_CHANGE));
    }
  }

  @Override
  public String name() {
    return local.name().toString();
  }

  @Override
  public String owner() {
    return local.owner();
  }

  @Override
  public Inet4Address virtualAddress() {
    return bootstrap.virtualAddress();
  }

  @Override
  public Listener listen(String service, Access access) throws IOException {
    return listen(service, access, () -> true);
  }

  private Listener listen(String service, Access access, BooleanSupplier available)
      throws IOException {
    Optional<String> barred = local.policy().whyClosed(new StackRequest(local.name(), service));
    if (barred.isPresent()) {
      throw new ConfigException("cannot listen: " + barred.get());
    }
    ServiceListener listener = new ServiceListener(service, access, available, services);
    services.add(service, listener);
    if (closed) {
      listener.close();
      throw new ClosedChannelException();
    }
    return listener;
  }

  @Override
  public Connection connect(String node, String service, ConnectOptions options)
      throws IOException {
    try {
      Connection connection =
          callPeer(
              node,
              ServiceRegistry.checkName(service),
              options,
              (session, only, deadline) -> session.connect(service, only, options, deadline));
      if (options.callbacks()) {
        services.allowCallbacks(connection);
      }
      return connection;
    } catch (ConnectFailedException e) {
      parts.audit().failed(NodeName.parse(node, local.name().site()), service, e);
      throw e;
    }
  }

  @Override
  public Optional<EarlyConnection> connectEarly(
      String node, String service, ConnectOptions options) {
    Optional<Assembly> only = options.assembly().or(local::onlyAssembly);
    NodeName peer = NodeName.parse(node, local.name().site());
    Consumer<Connection> accepted = options.callbacks() ? services::allowCallbacks : _ -> {};
    Consumer<SetupException> refused =
        why ->
            parts
                .audit()
                .failed(
                    peer,
                    service,
                    new ConnectFailedException(
                        reason(why.kind), describeFailure(peer, service, why)));
    return channels
        .connected(peer)
        .flatMap(session -> session.connectEarly(service, only, options, accepted, refused));
  }

  @Override
  public Explanation explain(String node, String service) throws IOException {
    return callPeer(
        node,
        ServiceRegistry.checkName(service),
        ConnectOptions.DEFAULTS,
        (session, only, deadline) -> session.explain(service, only, deadline));
  }

  @Override
  public List<String> services(String node) throws IOException {
    return services(node, ConnectOptions.DEFAULTS);
  }

  private List<String> services(String node, ConnectOptions options) throws IOException {
    return callPeer(
        node,
        null,
        options,
        (session, _, deadline) ->
            services.permitted(session.peer.name, session.services(deadline)));
  }

  @Override
  public ServiceListing services(Duration timeout) throws IOException {
    ConnectOptions options = ConnectOptions.DEFAULTS.withWait(Duration.ZERO).withTimeout(timeout);
    List<String> others =
        nodes().stream().map(Member::name).filter(other -> !other.equals(name())).toList();
    return ServiceSurvey.run(others, timeout, other -> services(other, options));
  }

  /** Runs a call on the peer's session, and retries for as long as the user asked to wait. */
  private <T> T callPeer(
      String node, @Nullable String service, ConnectOptions options, PeerCall<T> call)
      throws IOException {
    NodeName peer = NodeName.parse(node, local.name().site());
    Optional<Assembly> only = options.assembly().or(local::onlyAssembly);
    RetryPeriod retry = new RetryPeriod(options.waitFor().orElse(local.waitFor()));
    Backoff backoff = new Backoff(Duration.ofMillis(500));
    for (int losses = 0; ; ) {
      if (closed) {
        throw new ClosedChannelException();
      }
      Deadline deadline = Deadline.after(options.timeout());
      try {
        services.checkPeerAndService(new StackRequest(peer, service));
        return call.run(channels.sessionWith(peer, deadline), only, deadline);
      } catch (SocketTimeoutException e) {
        String failure = describeFailure(peer, service, e);
        if (retry.end.expired()) {
          throw new ConnectFailedException(Reason.NO_PATH, retry.finalMessage(failure));
        }
        retry.logIfSlow(failure);
      } catch (ConnectFailedException e) {
        // A splice or the relay may work once the rendezvous is back.
        if (e.reason() != Reason.NO_PATH || !bootstrap.isDisconnected() || retry.end.expired()) {
          throw e;
        }
        retry.logIfSlow(Text.reason(e));
        backoff.pause(retry.end);
      } catch (SetupException e) {
        boolean again =
            switch (e.kind) {
              case NO_NODE, NO_SERVICE -> !retry.end.expired();
              case NO_RENDEZVOUS ->
                  (bootstrap.justLost() && !deadline.expired()) || !retry.end.expired();
              case CHANNEL_LOST, GONE, UNSHARED ->
                  (++losses < TRIES_PER_CONNECT && !deadline.expired()) || !retry.end.expired();
              case DENIED, ASSEMBLY, DECLINED -> false;
            };
        String failure = describeFailure(peer, service, e);
        if (e.kind == SetupException.Kind.NO_NODE && !node.contains(".")) {
          failure += "; for a node of another site, write " + peer.name() + ".SITE";
        }
        if (!again && !closed) {
          failure += suggest(peer, service, e);
          throw new ConnectFailedException(reason(e.kind), retry.finalMessage(failure));
        }
        retry.logIfSlow(failure);
        backoff.pause(retry.end.expired() ? deadline : retry.end);
      }
    }
  }

  /** Returns the end of an error, which names what exists in place of an absent node or service. */
  private String suggest(NodeName peer, @Nullable String service, SetupException failure) {
    if (failure.kind == SetupException.Kind.NO_NODE) {
      List<String> similar = bootstrap.nodes().similarTo(peer);
      return similar.isEmpty() ? "" : "; did you mean " + String.join(" or ", similar) + "?";
    }
    List<String> usable = services.permitted(peer, failure.offered);
    if (service == null || usable.isEmpty()) {
      return "";
    }
    String rest =
        failure.offered.size() < Signal.MAX_OFFERED ? "" : " (\"weft services\" lists all)";
    return Spelling.nearest(service, usable)
        .map("; did you mean %s?"::formatted)
        .orElse("; it offers " + String.join(", ", usable) + rest);
  }

  private static Reason reason(SetupException.Kind kind) {
    return switch (kind) {
      case NO_NODE -> Reason.NO_SUCH_NODE;
      case NO_SERVICE -> Reason.NO_SUCH_SERVICE;
      case DENIED -> Reason.REFUSED;
      case ASSEMBLY, DECLINED, NO_RENDEZVOUS, CHANNEL_LOST, GONE, UNSHARED -> Reason.NO_PATH;
    };
  }

  private static String describeFailure(
      NodeName peer, @Nullable String service, IOException cause) {
    String target = service == null ? peer.toString() : peer + ":" + service;
    return "cannot connect to " + target + ": " + Text.reason(cause);
  }

  @Override
  public CompletableFuture<Connection> connectAsync(
      String node, String service, ConnectOptions options) {
    return Futures.call("weft-connect", () -> connect(node, service, options), Connection::abort);
  }

  @Override
  public List<Member> nodes() throws IOException {
    return bootstrap.nodes().all();
  }

  @Override
  public Optional<Member> member(String node) throws IOException {
    return bootstrap.nodes().byName(NodeName.parse(node, local.name().site()));
  }

  @Override
  public Optional<Member> memberByHostLabel(String label) throws IOException {
    return bootstrap.nodes().byHostLabel(label);
  }

  @Override
  public Optional<Member> memberByAddress(InetAddress address) throws IOException {
    return bootstrap.nodes().byAddress(address);
  }

  @Override
  public MemberWatcher watchMembers() throws IOException {
    return bootstrap.members().watch();
  }

  @Override
  public RendezvousStatus rendezvous() {
    return bootstrap.status().current();
  }

  @Override
  public Closeable onRendezvousChange(Consumer<RendezvousStatus> observer) {
    return bootstrap.status().observe(observer);
  }

  @Override
  public CompletableFuture<RendezvousStatus> reconnect() {
    return bootstrap.reconnect();
  }

  @Override
  public List<PeerPath> paths() {
    return reporter.paths();
  }

  @Override
  public String ticketId() {
    return local.ticket().credential().id();
  }

  @Override
  public void checkSiteFileEdits(Function<byte[], Optional<String>> check) {
    local.rules().checkEdits(check);
  }

  @Override
  public boolean reloadSiteFiles() throws ConfigException {
    return siteWatcher.reloadNow();
  }

  @Override
  public ProgramPorts ports() {
    return ports;
  }

  private boolean sharesHost(String node) throws IOException {
    NodeName peer = NodeName.parse(node, local.name().site());
    Deadline deadline = Deadline.after(ConnectOptions.DEFAULTS.timeout());
    services.checkPeerAndService(new StackRequest(peer, null));
    return channels.sessionWith(peer, deadline).peer.location().sameNamespace();
  }

  @Override
  public <T> Poller<T> newPoller() {
    return pollers.own(new ConnectionPoller<>(pollers));
  }

  void unload(ComponentProvider provider) {
    parts.stacks().unload(provider);
    parts.hosts().unload(provider);
    channels.unload(provider);
  }

  @Override
  public void onClose(Runnable action) {
    afterClose.add(action::run);
  }

  @Override
  public void close() throws IOException {
    try {
      shutDown(false);
    } finally {
      afterClose.close();
    }
  }

  /**
   * Closes because the process or the framework is stopping. The application has not finished with
   * the connections that are still open, so their peers must not see a clean end.
   */
  void abandon() throws IOException {
    shutDown(true);
  }

  private void shutDown(boolean exiting) throws IOException {
    synchronized (closing) {
      if (closed) {
        return;
      }
      closed = true;
      siteWatcher.close();
      networkWatcher.close();
      services.close();
      try {
        parts.stacks().closeConnections(exiting);
      } finally {
        channels.stopOpening();
        parts.stacks().closeBranchesAndControl();
        bootstrap.close();
        channels.close();
        ticketWatcher.close();
        pollers.close();
        parts.hosts().close();
        parts.audit().flush();
      }
    }
  }

  @Override
  public String toString() {
    return name();
  }
}
