package io.weft.runtime;

import io.weft.NodeName;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Gets a control channel to one process when a path to it has failed, or finds that it is gone. */
final class Lifeline {
  private static final Duration TIME_TO_ANSWER = Duration.ofSeconds(1);

  /** The introduction goes on after this, and the next call waits for the same one. */
  private static final Duration TIME_PER_CALL = Duration.ofSeconds(5);

  /** A live node whose connection was cut notices in 3 s, is sure after 2 s more, and rejoins. */
  private static final Duration TIME_TO_RETURN = Duration.ofSeconds(6);

  private static final Duration TIME_TO_REOPEN = Duration.ofSeconds(30);

  private final PeerProcess peer;
  private final ControlConnector channels;
  private final Clock clock;
  private final AtomicReference<@Nullable PeerChannel> current = new AtomicReference<>();
  private volatile OptionalLong departedNanos = OptionalLong.empty();
  private volatile boolean left;

  Lifeline(PeerProcess peer, ControlConnector channels, Clock clock) {
    this.peer = peer;
    this.channels = channels;
    this.clock = clock;
  }

  /** Returns the latest channel, which may have just been closed. */
  @Nullable PeerChannel current() {
    return current.get();
  }

  boolean connected() {
    return connectedWithout(null);
  }

  boolean connectedWithout(@Nullable PeerChannel unwanted) {
    PeerChannel channel = current.get();
    return channel != null && channel.isOpen() && !channel.equals(unwanted);
  }

  /** Sends a signal if there is a control channel now. It opens none, and so never waits. */
  void tellIfConnected(Signal signal) {
    PeerChannel channel = current.get();
    if (channel != null) {
      channel.trySend(signal);
    }
  }

  void attach(PeerChannel channel) {
    current.set(channel);
    learn(OptionalLong.empty());
  }

  void detach(PeerChannel channel) {
    current.compareAndSet(channel, null);
  }

  /** Returns the channel, after opening a new one if it was closed. */
  Carrier carrier() throws IOException {
    PeerProcess holder = channels.connect(peer.name, null, Deadline.after(TIME_TO_REOPEN));
    Carrier channel = current.get();
    if (!holder.equals(peer) || channel == null) {
      throw new IOException(peer.name + " has gone, or is another process now");
    }
    return channel;
  }

  /** A user who is patient knows of long outages, and some of those look like a death. */
  static Duration timeToReturn(Duration patience) {
    return Collections.max(List.of(TIME_TO_RETURN, patience.dividedBy(10)));
  }

  /**
   * Returns a channel on which the peer has just been heard.
   *
   * @param timeToReturn how long the peer may be away once the rendezvous has seen it go
   * @throws Refusal of the kind {@code GONE} if there will never be one
   */
  Carrier revive(Duration timeToReturn) throws IOException {
    NodeName name = peer.name;
    channels.checkBootstrap();
    PeerChannel suspect = current.get();
    if (suspect != null && suspect.answers(Deadline.after(TIME_TO_ANSWER))) {
      return suspect;
    }
    if (left) {
      throw gone(name + " has left the grid");
    }
    // Calls that fail meanwhile would only slow the rejoining, and lengthen the caller's pauses.
    channels.awaitBootstrap(Deadline.after(TIME_TO_ANSWER));
    try {
      if (!channels.connect(name, suspect, Deadline.after(TIME_PER_CALL)).equals(peer)) {
        throw gone(name + " has gone, and another process has its name");
      }
    } catch (Refusal e) {
      long now = clock.nanos();
      throw e.kind == Refusal.Kind.NO_NODE
              && now - departedNanos.orElse(now) > timeToReturn.toNanos()
          ? gone(
              name
                  + " has gone: its connection to the rendezvous was closed, and it has not come back")
          : e;
    }
    return carrier();
  }

  /** Has the control channel race again, if it is on a driver that a stream could do without. */
  void leave(String driver) throws IOException {
    PeerChannel channel = current.get();
    if (channel != null && channel.route().assembly().endsWith("/" + driver)) {
      channels.connect(peer.name, channel, Deadline.after(TIME_PER_CALL));
    }
  }

  /** Learns that the peer has closed its node. */
  void farewell() {
    left = true;
  }

  boolean hasLeft() {
    return left;
  }

  /**
   * Learns what the rendezvous knows of a departure, or else that the peer is there. A gateway that
   * fails closes the connection just as a process that dies does, so behind one it shows nothing.
   */
  void learn(OptionalLong departed) {
    boolean dead = departed.equals(OptionalLong.of(peer.incarnation)) && peer.gateways.isEmpty();
    departedNanos =
        dead ? OptionalLong.of(departedNanos.orElse(clock.nanos())) : OptionalLong.empty();
  }

  private static Refusal gone(String reason) {
    return new Refusal(Refusal.Kind.GONE, reason);
  }
}
