package io.weft.cli.forward;

import io.weft.Node;
import io.weft.internal.lifecycle.CleanupStack;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Starts the exposed services, forwards and proxies of one node, which share its {@link Bridges},
 * one limit on connections and one {@code weft.why}. Each serves in the background until it is
 * closed, which leaves its open connections running. Thread-safe.
 */
public final class Forwarding implements Closeable {
  private final Node node;
  private final FailureLog log;
  private final SessionLimiter.Slots slots;
  private final Bridges bridges;
  private final RefusalReasons refusals;
  private final CleanupStack services = new CleanupStack();

  /**
   * Makes the one instance for a node. Close it before the node, so that open connections are
   * reset.
   *
   * @param log gets the failures of connections
   */
  public Forwarding(Node node, Consumer<String> log) {
    this(node, log, SessionLimiter.LIMIT);
  }

  Forwarding(Node node, Consumer<String> log, int limit) {
    this.node = node;
    this.log = new FailureLog(log);
    this.slots = new SessionLimiter.Slots(limit);
    this.bridges = new Bridges(node);
    this.refusals = new RefusalReasons(node);
    node.onClose(services::close);
  }

  public Bridges bridges() {
    return bridges;
  }

  /**
   * Offers a local program as a service.
   *
   * @param wait how long a client waits for a program that has not been up yet; by default 30 s
   */
  public Exposer expose(String service, SocketAddress target, Optional<Duration> wait)
      throws IOException {
    return expose(service, new AddressBackend(target, wait, log).watch());
  }

  /** Offers a local program as a service, which owns the backend. */
  public Exposer expose(String service, Backend backend) throws IOException {
    return Exposer.start(context(), service, backend, refusals);
  }

  /**
   * Forwards the clients of a listener, which the forwarder owns, to a service.
   *
   * @param wait how long a client waits for an absent target. By default it waits only for a target
   *     that has not been up yet.
   */
  public Forwarder forward(LocalListener listener, ServiceTarget target, Optional<Duration> wait) {
    return Forwarder.start(context(), listener, target, wait);
  }

  /** Serves SOCKS5 on a listener, which the proxy owns. */
  public SocksProxy proxy(LocalListener listener) {
    return SocksProxy.start(context(), listener);
  }

  private ServiceContext context() {
    return new ServiceContext(node, bridges, new SessionLimiter(slots, log), log, services);
  }

  /**
   * Closes every service. It delivers what local programs wrote before they closed, for as long as
   * that makes progress, and resets the other connections.
   *
   * @throws IOException if such bytes were lost
   */
  @Override
  public void close() throws IOException {
    services.close();
    bridges.closeAfterDelivery();
  }
}
