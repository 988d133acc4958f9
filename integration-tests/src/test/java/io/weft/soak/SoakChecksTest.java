package io.weft.soak;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The soak itself is too long for CI. This shows that its checks can fail. */
class SoakChecksTest {
  private static final byte[] SENT = {1, 2, 3, 4};

  private static String complaint(byte... received) {
    return assertThrows(
            Exchange.WrongBytes.class,
            () -> Exchange.expect(new ByteArrayInputStream(received), SENT))
        .getMessage();
  }

  @Test
  void aChangedAMissingAndAnAddedByteAreEachFound() throws IOException {
    Exchange.expect(new ByteArrayInputStream(SENT), SENT);

    assertEquals("a wrong byte at 2 of 4", complaint(new byte[] {1, 2, 9, 4}));
    assertEquals("a clean end at 3 of 4", complaint(new byte[] {1, 2, 3}));
    assertEquals("a wrong byte at 4 of 4", complaint(new byte[] {1, 2, 3, 4, 0}));
  }

  @Test
  void oneMoreThreadIsALeakAndMemoryHasSlack() {
    EventCounts start = new EventCounts().addAll("threads 10, heap-KiB 5000, buffers-KiB 100");
    EventCounts end = new EventCounts().addAll("threads 11, heap-KiB 6000, buffers-KiB 9000");

    assertEquals(
        List.of("buffers-KiB rose from 100 to 9000", "threads rose from 10 to 11"),
        ResourceLevel.excess(start, end));
  }
}
