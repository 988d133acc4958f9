package io.weft.component.mux;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class TicketBudgetTest {
  private static final long TOTAL = 16 << 20;

  private final TicketBudget budget = new TicketBudget(TOTAL);

  @Test
  void windowsThatGrowLeaveRoomForNewStreamsAndNothingExceedsTheTotal() throws IOException {
    for (int stream = 0; stream < 8; stream++) {
      long window = budget.open();
      for (int step = 0; step < 20; step++) {
        window += budget.grow(window);
      }
    }
    assertTrue(budget.used() > TOTAL / 2, "the windows grew");

    for (int stream = 0; stream < 200; stream++) {
      budget.open();
    }

    IOException full =
        assertThrows(
            IOException.class,
            () -> {
              for (int stream = 0; stream < 4000; stream++) {
                budget.open();
              }
            });
    assertTrue(full.getMessage().contains("<mux memory>"), full::getMessage);
    assertTrue(budget.used() <= TOTAL);
  }

  @Test
  void theDefaultHoldsAFullLinkAndABusyStreamGrowsBesideTenThousandIdleOnes() throws IOException {
    TicketBudget usual = new TicketBudget(256 << 20);
    assertEquals(128 << 10, usual.open());
    for (int stream = 0; stream < 10_000; stream++) {
      usual.open();
    }
    long window = usual.open();
    for (int step = 0; step < 20; step++) {
      window += usual.grow(window);
    }
    assertTrue(window >= 16 << 20, "the window is " + window);
    usual.close(window);

    for (int stream = 10_001; stream < 32_768; stream++) {
      usual.open();
    }
  }
}
