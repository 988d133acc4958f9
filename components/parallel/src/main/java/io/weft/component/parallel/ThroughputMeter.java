package io.weft.component.parallel;

import java.time.Duration;

/** Measures the rate at which a striped stream's bytes are acknowledged. */
record ThroughputMeter(StripedStream stream) implements LaneTuner.Meter {
  /** With fewer bytes in flight, the application limits the stream, and the network does not. */
  private static final int BUSY_BYTES = 32 * 1024;

  /**
   * New lanes need about this long for TCP's slow start. Receipts come in a burst each round trip.
   */
  private static final int ROUND_TRIPS = 6;

  private static final long SHORTEST_NANOS = 200_000_000;
  private static final long LONGEST_NANOS = 5_000_000_000L;
  private static final int SAMPLES = 20;

  @Override
  public void awaitBulk() throws InterruptedException {
    stream.awaitUnconfirmed(BUSY_BYTES);
  }

  @Override
  public double rate() throws InterruptedException {
    long start = System.nanoTime();
    StripedStream.Progress first = stream.progress();
    long nanos = Math.clamp(ROUND_TRIPS * first.roundTripNanos(), SHORTEST_NANOS, LONGEST_NANOS);
    int busy = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
      Thread.sleep(Duration.ofNanos(nanos / SAMPLES));
      busy += stream.progress().unconfirmed() > BUSY_BYTES ? 1 : 0;
    }
    long bytes = stream.progress().confirmed() - first.confirmed();
    return 2 * busy > SAMPLES ? 1e9 * bytes / (System.nanoTime() - start) : 0;
  }

  @Override
  public void sleep(Duration time) throws InterruptedException {
    Thread.sleep(time);
  }
}
