package io.weft.testkit;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.channels.FileChannel;
import java.nio.channels.Selector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(LeakCheck.class)
@EnabledOnOs(OS.LINUX)
class ResourceSnapshotTest {
  private final ResourceSnapshot before = ResourceSnapshot.now();

  private List<String> added() {
    return ResourceSnapshot.now().beyond(before);
  }

  private void assertAllReleased() throws Exception {
    Eventually.holds(() -> added().isEmpty(), () -> "still held: " + added());
  }

  @ParameterizedTest
  @EnumSource
  void aThreadCountsUntilItEnds(TestThread.ThreadKind kind) throws Exception {
    var end = new CountDownLatch(1);
    TestThread task = TestThread.blocked(kind, end::await);
    assertEquals(1, added().stream().filter(item -> item.contains("contract-task")).count());
    end.countDown();
    task.join();
    assertAllReleased();
  }

  @Test
  void aSelectorCountsUntilItIsClosed() throws Exception {
    try (Selector _ = Selector.open()) {
      assertTrue(added().contains("descriptor anon_inode:[eventpoll]"), added()::toString);
    }
    assertAllReleased();
  }

  @Test
  void sharedMemoryCountsWhileMappedEvenWithoutAName() throws Exception {
    Path file = Files.createTempFile(Path.of("/dev/shm"), "holdings", "");
    try (Arena arena = Arena.ofConfined()) {
      try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
        channel.map(FileChannel.MapMode.READ_WRITE, 0, 4096, arena);
        assertEquals(
            Set.of(file), ResourceSnapshot.sharedMemoryFiles(ProcessHandle.current().pid()));
      } finally {
        Files.delete(file);
      }
      assertEquals(List.of("mapping " + file + " (deleted)"), added());
    }
    assertAllReleased();
  }

  @Test
  void whatTheJdkKeepsForItselfDoesNotCount() throws Exception {
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      socket.setSoTimeout(10);
      TestThread.start(TestThread.ThreadKind.VIRTUAL, socket::accept)
          .failure(SocketTimeoutException.class);
    }
    new SecureRandom().nextBytes(new byte[1]);
    new ProcessBuilder("true").start().destroyForcibly().waitFor();
    assertAllReleased();
  }
}
