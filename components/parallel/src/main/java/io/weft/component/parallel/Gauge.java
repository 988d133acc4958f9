package io.weft.component.parallel;

import java.time.Duration;

/** Measures how fast a stream is being sent. */
final class Gauge implements Tuner.Meter {
  /** With less than this on its way, the writer or the reader is what holds a stream back. */
  private static final int BUSY_BYTES = 32 * 1024;

  /** New lanes need about this long for TCP's slow start. Receipts come in bursts of one. */
  private static final int ROUND_TRIPS = 6;

  private static final long SHORTEST_NANOS = 200_000_000;
  private static final long LONGEST_NANOS = 5_000_000_000L;
  private static final int LOOKS = 20;

  private final Stripes stripes;

  Gauge(Stripes stripes) {
    this.stripes = stripes;
  }

  @Override
  public void awaitBulk() throws InterruptedException {
    stripes.awaitUnconfirmed(BUSY_BYTES);
  }

  @Override
  public double rate() throws InterruptedException {
    long start = System.nanoTime();
    Stripes.Progress first = stripes.progress();
    long nanos = Math.clamp(ROUND_TRIPS * first.roundTripNanos(), SHORTEST_NANOS, LONGEST_NANOS);
    int busy = 0;
    for (int look = 0; look < LOOKS; look++) {
      Thread.sleep(Duration.ofNanos(nanos / LOOKS));
      busy += stripes.progress().unconfirmed() > BUSY_BYTES ? 1 : 0;
    }
    long bytes = stripes.progress().confirmed() - first.confirmed();
    return 2 * busy > LOOKS ? 1e9 * bytes / (System.nanoTime() - start) : 0;
  }

  @Override
  public void rest(Duration time) throws InterruptedException {
    Thread.sleep(time);
  }
}
