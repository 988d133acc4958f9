package io.weft.support.compress;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A writer, a socket's buffer and a link, on a fake clock. Speeds are in bytes a nanosecond. */
class AdaptiveCompressionTest {
  private static final int BLOCK = Codec.MAX_BLOCK_BYTES;
  private static final int BUFFER = 3 << 20;
  private static final int RATIO = 4;
  private static final double FAST = 5;
  private static final double SLOW = 0.0125;

  private long now;
  private long linkFreeAt;
  private double codecSpeed = 0.4;
  private final CompressionPolicy throttle = new AdaptiveCompression(() -> now);

  /** Writes for that long, and returns the plain bytes a nanosecond. */
  private double write(double linkSpeed, double seconds) {
    long start = now;
    long bytes = 0;
    for (; now - start < seconds * 1e9; bytes += BLOCK) {
      int wire = BLOCK;
      if (throttle.allows()) {
        throttle.packing();
        now += (long) (BLOCK / codecSpeed);
        throttle.packed(BLOCK);
        wire /= RATIO;
      } else {
        throttle.passed(BLOCK);
      }
      if ((linkFreeAt - now) * linkSpeed > BUFFER) {
        pause(linkFreeAt - now - (long) (BUFFER * 2 / 3.0 / linkSpeed));
      }
      linkFreeAt = Math.max(linkFreeAt, now) + (long) (wire / linkSpeed);
    }
    return (double) bytes / (now - start);
  }

  private void pause(long nanos) {
    throttle.offered(false);
    now += nanos;
    throttle.offered(true);
  }

  private void assertNearTheBest(double linkSpeed) {
    double best = Math.max(linkSpeed, Math.min(codecSpeed, RATIO * linkSpeed));
    write(linkSpeed, 3);
    double speed = write(linkSpeed, 30);
    assertTrue(speed > 0.93 * best, speed + " against " + best + " on a link of " + linkSpeed);
  }

  @ParameterizedTest
  @CsvSource({"0.001", "0.0125", "0.09", "0.125", "0.2", "0.5", "1.25", "5"})
  void everyLinkGetsNearlyTheBetterOfPlainAndCompressed(double linkSpeed) {
    assertNearTheBest(linkSpeed);
  }

  /** A socket wakes its writer for a megabyte at a time, which takes such a codec over 10 ms. */
  @Test
  void aSlowCodecStillServesASlowerLink() {
    codecSpeed = 0.06;
    write(FAST, 1);
    assertNearTheBest(SLOW);
  }

  @Test
  void itFollowsALinkThatChanges() {
    for (double linkSpeed : new double[] {FAST, SLOW, FAST, SLOW}) {
      linkFreeAt = now;
      assertNearTheBest(linkSpeed);
    }
  }

  @Test
  void aReaderThatPausesNowAndThenIsNoSlowLink() {
    write(FAST, 0.1);
    for (int i = 0; i < 20; i++) {
      pause(1_000_000_000);
      assertTrue(write(FAST, 0.1) > 0.98 * FAST);
    }
  }

  @Test
  void aCodecThatWasSlowAtFirstIsTimedAgain() {
    codecSpeed = 0.001;
    write(SLOW, 1);
    assertFalse(throttle.allows());

    codecSpeed = 0.4;
    assertNearTheBest(SLOW);
  }
}
