package io.weft.component.resume;

/**
 * Decides when to send a keep-alive, and when the path has been silent for too long. Time passes
 * only in ticks, so that a pause of this process is not taken for silence. Not thread-safe.
 *
 * <p>While data flows, an end sends frequent keep-alives and announces that. The other end then
 * allows a short silence, or a little over twice the longest recent one, so that a path which loses
 * packets gets more time.
 */
final class PathLiveness {
  private static final int IDLE_TICK_MILLIS = 500;
  private static final int BUSY_TICK_MILLIS = 100;
  private static final int IDLE_KEEP_ALIVE_MILLIS = 1000;

  /** Data must flow for this long to make a stream busy, and pause for half as long to end that. */
  private static final int BUSY_MILLIS = 1000;

  /** Two keep-alives are missed, and a third is due. */
  private static final int IDLE_TIMEOUT_MILLIS = 2500;

  /** The timeout doubles when a stalled path recovers: it is slow, and a search would add load. */
  private static final int MAX_TIMEOUT_MILLIS = 15_000;

  /** Covers a keep-alive's interval, TCP's tail loss probe and one retransmission timeout. */
  private static final int BUSY_TIMEOUT_MILLIS = 500;

  private static final int GAP_MARGIN_MILLIS = 300;

  // What a raised timeout falls by, as a fraction of the time that passes.
  private static final int TIMEOUT_DECAY = 10;
  private static final int GAP_DECAY = 100;

  private int tickMillis = IDLE_TICK_MILLIS;
  private int flowingMillis;
  private int pausedMillis;
  private int sinceKeepAliveMillis;
  private long peerSilentMillis;
  private long pathSilentMillis;
  private long longestGapMillis;
  private int idleTimeoutMillis = IDLE_TIMEOUT_MILLIS;
  private boolean peerBusy;

  /** Returns how long to wait before the next {@link #tick}. */
  int tickMillis() {
    return tickMillis;
  }

  /**
   * Records what has happened since the last tick.
   *
   * @param heard whether anything has arrived
   * @param dataFlowed whether the stream has advanced in either direction
   * @param peerIsBusy whether the other end's last word on this path was that it is busy
   * @return whether to send a keep-alive now
   */
  boolean tick(boolean heard, boolean dataFlowed, boolean peerIsBusy) {
    boolean wasBusy = isBusy();
    pausedMillis = dataFlowed ? 0 : Math.min(BUSY_MILLIS, pausedMillis + tickMillis);
    flowingMillis =
        pausedMillis >= BUSY_MILLIS / 2 ? 0 : Math.min(BUSY_MILLIS, flowingMillis + tickMillis);
    idleTimeoutMillis =
        Math.max(IDLE_TIMEOUT_MILLIS, idleTimeoutMillis - tickMillis / TIMEOUT_DECAY);
    longestGapMillis = Math.max(0, longestGapMillis - tickMillis / GAP_DECAY);
    if (heard) {
      endSilence();
    } else {
      peerSilentMillis += tickMillis;
      pathSilentMillis += tickMillis;
    }
    peerBusy = peerIsBusy;
    sinceKeepAliveMillis += tickMillis;
    tickMillis = isBusy() || peerBusy ? BUSY_TICK_MILLIS : IDLE_TICK_MILLIS;
    boolean due = isBusy() || wasBusy || sinceKeepAliveMillis >= IDLE_KEEP_ALIVE_MILLIS;
    sinceKeepAliveMillis = due ? 0 : sinceKeepAliveMillis;
    return due;
  }

  private void endSilence() {
    if (pathSilentMillis >= idleTimeoutMillis) {
      idleTimeoutMillis = Math.min(MAX_TIMEOUT_MILLIS, 2 * idleTimeoutMillis);
    }
    if (peerBusy) {
      longestGapMillis = Math.clamp(pathSilentMillis, longestGapMillis, MAX_TIMEOUT_MILLIS);
    }
    peerSilentMillis = 0;
    pathSilentMillis = 0;
  }

  /** Starts to time a new path. The silence of the old one says nothing about it. */
  void pathChanged() {
    pathSilentMillis = 0;
    peerBusy = false;
  }

  /** Returns whether this end sends a keep-alive at every tick. */
  boolean isBusy() {
    return flowingMillis >= BUSY_MILLIS;
  }

  boolean isPathStalled() {
    long busyTimeout = Math.max(BUSY_TIMEOUT_MILLIS, 2 * longestGapMillis + GAP_MARGIN_MILLIS);
    return pathSilentMillis >= idleTimeoutMillis || (peerBusy && pathSilentMillis >= busyTimeout);
  }

  /** Returns for how long nothing has arrived on any path. */
  long peerSilentMillis() {
    return peerSilentMillis;
  }
}
