package io.weft.cli.forward;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class FailureLogTest {
  private final List<String> lines = new ArrayList<>();
  private final Queue<Runnable> periodEnds = new ArrayDeque<>();
  private final FailureLog log = new FailureLog(lines::add, periodEnds::add);

  @Test
  void repeatsAreCountedAndHideNoOtherFailure() {
    for (int i = 0; i < 1000; i++) {
      log.add("refused");
    }
    log.add("absent");
    periodEnds.remove().run();
    log.add("refused");
    periodEnds.remove().run();
    assertEquals(
        List.of("refused", "absent", "999 more failed in the last 10 s", "refused"), lines);
  }

  @Test
  void differentFailuresAreBoundedToo() {
    for (int i = 0; i < 1000; i++) {
      log.add("failure " + i);
    }
    assertEquals(FailureLog.LINES_PER_PERIOD, lines.size());
    assertEquals(1, periodEnds.size());
  }
}
