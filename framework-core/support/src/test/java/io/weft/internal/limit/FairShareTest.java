package io.weft.internal.limit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FairShareTest {
  private static int fill(FairShare limit, String ticket) {
    int taken = 0;
    while (limit.tryTake(ticket, 1)) {
      taken++;
    }
    return taken;
  }

  @Test
  void eachFurtherTicketGetsTheSameFractionOfWhatIsLeft() {
    FairShare limit = new FairShare(768, 256);

    assertEquals(768, fill(limit, "a"));
    assertEquals(192, fill(limit, "b"));
    assertEquals(48, fill(limit, "c"));
  }

  @Test
  void allTicketsTogetherGetExactlyTheLimit() {
    FairShare limit = new FairShare(100, 100);

    assertEquals(200, IntStream.range(0, 50).map(i -> fill(limit, "t" + i)).sum());
  }

  @Test
  void whatIsReleasedCanBeTakenAgain() {
    FairShare limit = new FairShare(10, 10);
    limit.take("a", 12);
    assertFalse(limit.tryTake("a", 1));

    limit.release("a", 12);

    assertFalse(limit.tryTake("a", 11));
    assertTrue(limit.tryTake("a", 10));
  }
}
