package io.weft;

import io.weft.spi.Assembly;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What one connection does differently from its node. Each {@code with} returns a copy. */
public final class ConnectOptions {
  /** The node's assembly and wait, and a timeout of 30 seconds. */
  public static final ConnectOptions DEFAULTS =
      new ConnectOptions(null, null, Duration.ofSeconds(30), false, 0, false);

  private final @Nullable Assembly assembly;
  private final @Nullable Duration wait;
  private final Duration timeout;
  private final boolean callbacks;
  private final int sourcePort;
  private final boolean sharedLink;

  private ConnectOptions(
      @Nullable Assembly assembly,
      @Nullable Duration wait,
      Duration timeout,
      boolean callbacks,
      int sourcePort,
      boolean sharedLink) {
    this.assembly = assembly;
    this.wait = wait;
    this.timeout = timeout;
    this.callbacks = callbacks;
    this.sourcePort = sourcePort;
    this.sharedLink = sharedLink;
  }

  /**
   * Asks for this stack or an error.
   *
   * @throws IllegalArgumentException if it is not in the short form
   */
  public ConnectOptions withAssembly(String stack) {
    return new ConnectOptions(
        Assembly.parse(stack), wait, timeout, callbacks, sourcePort, sharedLink);
  }

  /** Sets how long to wait for the peer and the service to appear. */
  public ConnectOptions withWait(Duration time) {
    return new ConnectOptions(assembly, time, timeout, callbacks, sourcePort, sharedLink);
  }

  /** Sets how long negotiation may take once the peer and the service are there. */
  public ConnectOptions withTimeout(Duration time) {
    if (!time.isPositive()) {
      throw new IllegalArgumentException("the timeout must be positive, not " + time);
    }
    return new ConnectOptions(assembly, wait, time, callbacks, sourcePort, sharedLink);
  }

  /** Lets the peer connect from then on to this node's {@link Access#WITH_CALLBACKS} services. */
  public ConnectOptions withCallbacks() {
    return new ConnectOptions(assembly, wait, timeout, true, sourcePort, sharedLink);
  }

  /** Sets the TCP port from which a program under {@code weft run} sees the connection come. */
  public ConnectOptions withSourcePort(int port) {
    if (port != (char) port) {
      throw new IllegalArgumentException("a port must be from 0 to 65535, not " + port);
    }
    return new ConnectOptions(assembly, wait, timeout, callbacks, port, sharedLink);
  }

  /**
   * Has the built-in rules prefer a stream of a shared link to a TCP connection of its own, inside
   * a site too. That saves a TLS handshake, and so suits a caller that opens many connections.
   */
  public ConnectOptions withSharedLink() {
    return new ConnectOptions(assembly, wait, timeout, callbacks, sourcePort, true);
  }

  /** Returns whether a stream of a shared link is preferred. */
  public boolean prefersSharedLink() {
    return sharedLink;
  }

  /** Returns the source port, or 0 if none was set. */
  public int sourcePort() {
    return sourcePort;
  }

  /** Returns whether the peer may call back. */
  public boolean callbacks() {
    return callbacks;
  }

  /** Returns the stack that was asked for. */
  public Optional<Assembly> assembly() {
    return Optional.ofNullable(assembly);
  }

  /** Returns the wait that was asked for. */
  public Optional<Duration> waitFor() {
    return Optional.ofNullable(wait);
  }

  /** Returns how long negotiation may take. */
  public Duration timeout() {
    return timeout;
  }
}
