package io.weft.runtime.peer;

import io.weft.NodeName;
import io.weft.runtime.concurrent.Clock;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.SignalChannel;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Holds the control channel to one peer process. After a failure it opens a new channel, or finds
 * that the process is gone.
 */
public final class ControlReconnector {
  private static final Duration PING_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration MIN_PING_TIMEOUT = Duration.ofMillis(150);

  /** The handshake continues after this, and the next call waits for the same one. */
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

  /** A live node whose connection was cut notices in 3 s, is sure after 2 s more, and rejoins. */
  private static final Duration MIN_REJOIN_TIME = Duration.ofSeconds(6);

  private static final Duration REOPEN_TIMEOUT = Duration.ofSeconds(30);

  private final PeerProcess peer;
  private final ControlConnector channels;
  private final Clock clock;
  private final AtomicReference<@Nullable PeerChannel> current = new AtomicReference<>();
  private volatile OptionalLong departedNanos = OptionalLong.empty();
  private volatile boolean left;

  public ControlReconnector(PeerProcess peer, ControlConnector channels, Clock clock) {
    this.peer = peer;
    this.channels = channels;
    this.clock = clock;
  }

  /** Returns the latest channel, which may have just been closed. */
  public @Nullable PeerChannel current() {
    return current.get();
  }

  public boolean connected() {
    return connectedWithout(null);
  }

  public boolean connectedWithout(@Nullable PeerChannel unwanted) {
    PeerChannel channel = current.get();
    return channel != null && channel.isOpen() && !channel.equals(unwanted);
  }

  /** Sends a signal if there is a control channel now. It opens none, and so never waits. */
  public void sendIfConnected(Signal signal) {
    PeerChannel channel = current.get();
    if (channel != null) {
      channel.trySend(signal);
    }
  }

  public void attach(PeerChannel channel) {
    current.set(channel);
    recordDeparture(OptionalLong.empty());
  }

  public void detach(PeerChannel channel) {
    current.compareAndSet(channel, null);
  }

  /** Returns the channel, after opening a new one if it was closed. */
  public SignalChannel channel() throws IOException {
    PeerProcess holder = channels.connect(peer.name, null, Deadline.after(REOPEN_TIMEOUT));
    SignalChannel channel = current.get();
    if (!holder.equals(peer) || channel == null) {
      throw new IOException(peer.name + " has gone, or is another process now");
    }
    return channel;
  }

  /**
   * Grows with the path timeout: a user who sets a long one expects outages that look like a death.
   */
  public static Duration rejoinTime(Duration pathTimeout) {
    return Collections.max(
        List.of(MIN_REJOIN_TIME, Duration.ofMillis(pathTimeout.toMillis() / 10)));
  }

  /**
   * Returns a channel on which the peer has just answered.
   *
   * @param rejoinTime how long the peer may be absent after the rendezvous has seen it disconnect
   * @throws SetupException of the kind {@code GONE} if the process has ended
   */
  public SignalChannel reconnect(Duration rejoinTime) throws IOException {
    NodeName name = peer.name;
    channels.checkBootstrap();
    PeerChannel suspect = current.get();
    if (suspect != null && suspect.answers(Deadline.after(pingTimeout(suspect)))) {
      return suspect;
    }
    if (left) {
      throw gone(name + " has left the grid");
    }
    // Calls that fail meanwhile would only slow the rejoining, and lengthen the caller's pauses.
    channels.awaitBootstrap(Deadline.after(PING_TIMEOUT));
    try {
      if (!channels.connect(name, suspect, Deadline.after(CONNECT_TIMEOUT)).equals(peer)) {
        throw gone(name + " has gone, and another process has its name");
      }
    } catch (SetupException e) {
      long now = clock.nanos();
      throw e.kind == SetupException.Kind.NO_NODE
              && now - departedNanos.orElse(now) > rejoinTime.toNanos()
          ? gone(
              name
                  + " has gone: its connection to the rendezvous was closed, and it has not come back")
          : e;
    }
    return channel();
  }

  /** A path has just failed too. If this is too short, the cost is only a new channel. */
  private static Duration pingTimeout(PeerChannel channel) {
    return channel
        .roundTrip()
        .map(time -> Collections.max(List.of(time.multipliedBy(3), MIN_PING_TIMEOUT)))
        .filter(time -> time.compareTo(PING_TIMEOUT) < 0)
        .orElse(PING_TIMEOUT);
  }

  /** Opens a new control channel if the present one uses a driver that a stream has just left. */
  public void moveOffDriver(String driver) throws IOException {
    PeerChannel channel = current.get();
    if (channel != null && channel.currentStack().assembly().endsWith("/" + driver)) {
      channels.connect(peer.name, channel, Deadline.after(CONNECT_TIMEOUT));
    }
  }

  /** Records that the peer has closed its node. */
  public void markLeft() {
    left = true;
  }

  public boolean hasLeft() {
    return left;
  }

  /**
   * Records which incarnation the rendezvous saw disconnect, if any. A failing gateway closes the
   * connection just as a dying process does, so this is ignored for a peer behind a gateway.
   */
  public void recordDeparture(OptionalLong departed) {
    boolean dead = departed.equals(OptionalLong.of(peer.incarnation)) && peer.gateways.isEmpty();
    departedNanos =
        dead ? OptionalLong.of(departedNanos.orElse(clock.nanos())) : OptionalLong.empty();
  }

  private static SetupException gone(String reason) {
    return new SetupException(SetupException.Kind.GONE, reason);
  }
}
