package io.weft.support.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;

class BusyPollPolicyTest {
  private final BusyPollPolicy policy = new BusyPollPolicy();

  private int pollsInThousandWaits(long nanos, IntPredicate isShort) {
    int polls = 0;
    for (int wait = 0; wait < 1000; wait++) {
      if (policy.shouldPoll()) {
        polls++;
        policy.polled(nanos, isShort.test(wait));
      }
    }
    return polls;
  }

  @Test
  void pollingGoesOnWhileMostWaitsAreShort() {
    assertEquals(1000, pollsInThousandWaits(20_000, wait -> wait % 8 != 7));
  }

  @Test
  void aDistantPeerIsRarelyPolledForAndANearOneIsNoticedAgain() {
    assertTrue(pollsInThousandWaits(20_000, wait -> wait % 2 == 0) < 70);
    assertTrue(pollsInThousandWaits(20_000, _ -> true) > 950);
  }

  @Test
  void sparseTrafficIsRarelyPolledFor() {
    assertTrue(pollsInThousandWaits(40_000, _ -> false) < 70);
  }

  @Test
  void oneLongYieldDoesNotEndPolling() {
    pollsInThousandWaits(20_000, _ -> true);
    policy.polled(3_000_000, true);
    assertEquals(1000, pollsInThousandWaits(20_000, _ -> true));
  }

  @Test
  void aCoreThatAnotherThreadKeepsBusyIsHardlyEverYielded() {
    assertEquals(2, pollsInThousandWaits(3_000_000, _ -> true));
  }
}
