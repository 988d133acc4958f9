package io.weft.cli.forward;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class FailureLogTest {
  @Test
  void repeatsHideNoOtherFailure() {
    List<String> lines = new CopyOnWriteArrayList<>();
    FailureLog log = new FailureLog(lines::add);
    List.of("refused", "refused", "absent").forEach(log::add);
    assertEquals(List.of("refused", "absent"), lines.subList(0, 2));
  }
}
