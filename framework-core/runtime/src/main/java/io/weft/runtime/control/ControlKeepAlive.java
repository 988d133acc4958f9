package io.weft.runtime.control;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Decides when to ping on a control channel, and when the channel has timed out. It counts
 * one-second ticks, which stop while this process is paused.
 */
final class ControlKeepAlive {
  private static final int TICKS_PER_PING = 15;
  private static final int TICKS_UNTIL_LOST = 45;
  private static final int TICKS_UNTIL_STALLED = 2;
  private static final int TICKS_BEHIND_THE_RENDEZVOUS = 3;

  // Guarded by this.
  private int silent;
  private int stalled;
  private int stalledAtAnswer;
  private OptionalLong pingNanos = OptionalLong.empty();
  private Optional<Duration> roundTrip = Optional.empty();

  /** Starts to time a round trip, unless an earlier ping is unanswered. */
  synchronized void pingSent(long nanos) {
    pingNanos = OptionalLong.of(pingNanos.orElse(nanos));
  }

  synchronized void pongReceived(long nanos) {
    if (pingNanos.isPresent()) {
      Duration time = Duration.ofNanos(nanos - pingNanos.getAsLong());
      roundTrip = roundTrip.filter(least -> least.compareTo(time) < 0).or(() -> Optional.of(time));
      pingNanos = OptionalLong.empty();
    }
  }

  synchronized Optional<Duration> roundTrip() {
    return roundTrip;
  }

  synchronized void signalReceived() {
    silent = 0;
    stalled = 0;
    stalledAtAnswer = 0;
  }

  /** Records that the peer has answered through the rendezvous, so it is not merely paused. */
  synchronized void answeredViaRendezvous() {
    if (stalledAtAnswer == 0) {
      stalledAtAnswer = stalled;
    }
  }

  synchronized void tick(boolean negotiating) {
    silent++;
    stalled = negotiating ? stalled + 1 : 0;
    stalledAtAnswer = negotiating ? stalledAtAnswer : 0;
  }

  /** Returns whether a negotiation has waited 2 s with no signal from the peer. */
  synchronized boolean stalled() {
    return stalled >= TICKS_UNTIL_STALLED;
  }

  synchronized boolean wantsPing() {
    boolean untimed = roundTrip.isEmpty() && pingNanos.isEmpty();
    return untimed || silent % TICKS_PER_PING == 0 || stalled == TICKS_UNTIL_STALLED;
  }

  synchronized Optional<String> whyDead() {
    if (stalledAtAnswer > 0 && stalled >= stalledAtAnswer + TICKS_BEHIND_THE_RENDEZVOUS) {
      return Optional.of("the peer answers through the rendezvous, and not on this path");
    }
    return silent >= TICKS_UNTIL_LOST
        ? Optional.of("the peer has been silent for " + TICKS_UNTIL_LOST + " s")
        : Optional.empty();
  }
}
