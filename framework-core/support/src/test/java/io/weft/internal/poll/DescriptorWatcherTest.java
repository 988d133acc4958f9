package io.weft.internal.poll;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.internal.ffi.Libc;
import io.weft.spi.Direction;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class DescriptorWatcherTest {
  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
  private final DescriptorWatcher watcher;
  private final int fd = newEventFd();

  DescriptorWatcherTest() throws IOException {
    watcher = DescriptorWatcher.start();
  }

  @AfterEach
  void close() {
    watcher.close();
    Libc.function("close").call(fd);
  }

  private static int newEventFd() {
    return (int) Libc.function("eventfd").call(0, Libc.O_CLOEXEC);
  }

  private void makeReadable() {
    Libc.function("eventfd_write").call(fd, 1);
  }

  @Test
  void eachDirectionFiresOnItsOwnEvent() throws Exception {
    watcher.watch(fd, Direction.READ, () -> events.add("readable"));
    watcher.watch(fd, Direction.WRITE, () -> events.add("writable"));
    assertEquals("writable", events.take());

    events.add("written");
    makeReadable();
    assertEquals("written", events.take());
    assertEquals("readable", events.take());
  }

  @Test
  void aNumberThatNowNamesAnotherFileIsWatchedAgain() throws Exception {
    watcher.watch(fd, Direction.WRITE, () -> events.add("old"));
    assertEquals("old", events.take());
    int other = newEventFd();
    Libc.function("dup2").call(other, fd);
    Libc.function("close").call(other);

    watcher.watch(fd, Direction.READ, () -> events.add("new"));
    makeReadable();
    assertEquals("new", events.take());
  }

  @Test
  void aRetainedDescriptorIsWatchedAfterCloseUntilItIsForgotten() throws Exception {
    watcher.retain(fd);
    watcher.close();
    watcher.watch(fd, Direction.WRITE, () -> events.add("writable"));
    assertEquals("writable", events.take());

    watcher.forget(fd);
    assertThrows(ClosedChannelException.class, () -> watcher.watch(fd, Direction.READ, () -> {}));
  }
}
