package io.weft.component.parallel;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Finds the number of lanes for {@code lanes=auto} by trying 1, 4 and 16. A step is kept only if it
 * makes this end send faster. Further trials follow with exponential backoff.
 */
record LaneTuner(Meter meter, Lanes lanes) {
  static final int MAX_LANES = 16;
  static final Duration FIRST_BACKOFF = Duration.ofSeconds(4);

  private static final int FACTOR = 4;
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(10);

  /** Well above the noise of a measurement, and well below what the lanes of a step can bring. */
  private static final double GAIN = 1.25;

  /** A step gets this many measurements to show its gain, the first during its slow start. */
  private static final int MEASUREMENTS_PER_STEP = 4;

  /** Measures and waits. Tests replace it to run without a clock. */
  interface Meter {
    /** Waits until enough bytes are in flight for a measurement. */
    void awaitBulk() throws InterruptedException;

    /**
     * Measures for some round trips. Returns bytes a second, or 0 if the lanes were mostly idle.
     */
    double rate() throws InterruptedException;

    void sleep(Duration time) throws InterruptedException;
  }

  /** The lanes of a stream. A set of them has a bit for each. */
  interface Lanes {
    long open();

    /** Tries to open that many more, and returns those that opened. */
    long add(int count) throws InterruptedException;

    void drop(long lanes);
  }

  /** Runs until it is interrupted. */
  void run() throws InterruptedException {
    for (Duration backoff = FIRST_BACKOFF; ; ) {
      meter.awaitBulk();
      double rate = meter.rate();
      if (rate > 0) {
        addLanesWhileFaster(rate);
        meter.sleep(backoff);
        backoff = Collections.min(List.of(backoff.multipliedBy(2), MAX_BACKOFF));
      }
    }
  }

  private void addLanesWhileFaster(double firstRate) throws InterruptedException {
    for (double rate = firstRate; rate > 0; ) {
      long old = lanes.open();
      int count = Long.bitCount(old);
      if (count >= MAX_LANES) {
        return;
      }
      // The last measurement may include a slow start, which would overstate the next step's gain.
      double before = Math.max(rate, meter.rate());
      long added = lanes.add(Math.min(FACTOR * count, MAX_LANES) - count);
      rate = added == 0 ? 0 : rateAbove(GAIN * before);
      if (rate == 0 && (lanes.open() & old) == old) {
        lanes.drop(added);
      }
    }
  }

  /** Returns the first rate that is above {@code goal}, or 0 if none comes soon. */
  private double rateAbove(double goal) throws InterruptedException {
    for (int i = 0; i < MEASUREMENTS_PER_STEP; i++) {
      double rate = meter.rate();
      if (rate > goal) {
        return rate;
      }
    }
    return 0;
  }
}
