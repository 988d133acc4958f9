package io.weft.support.link;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.UnixOperatingSystemMXBean;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SharedSelectorTest {
  private final CleanupStack others = new CleanupStack();

  @BeforeEach
  void takeTheSelectorsOfLinks() throws IOException {
    for (int i = 0; i < Parker.MAX_LINK_SELECTORS; i++) {
      waitBriefly(others.own(pair()).near());
    }
  }

  @AfterEach
  void giveThemBack() {
    others.close();
  }

  private static void waitBriefly(BlockingLink link) {
    assertThrows(
        SocketTimeoutException.class,
        () -> link.read(ByteBuffer.allocate(1), Deadline.after(Duration.ofMillis(5))));
  }

  @Test
  void aSocketIsWokenUnderItsNextLink() throws Exception {
    try (SocketPair pair = pair();
        ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      waitBriefly(pair.far());
      BlockingLink link = pair.near();
      for (int i = 0; i < 200; i++) {
        Future<?> write =
            threads.submit(
                () -> {
                  LockSupport.parkNanos(200_000);
                  pair.far().write(ByteBuffer.allocate(1), soon());
                  return null;
                });
        assertEquals(1, link.read(ByteBuffer.allocate(1), soon()));
        write.get();
        link = new BlockingLink(link.detach(), "the next");
      }
      link.close();
    }
  }

  private static SocketPair pair() throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      return new SocketPair(
          new BlockingLink(new SocketLink(SocketChannel.open(server.getLocalAddress())), "near"),
          new BlockingLink(new SocketLink(server.accept()), "far"));
    }
  }

  private static Deadline soon() {
    return Deadline.after(Duration.ofSeconds(25));
  }

  @Test
  void aReaderAndAWriterOfOneSocketAreEachWoken() throws Exception {
    byte[] data = new byte[16 << 20];
    new Random(1).nextBytes(data);
    try (SocketPair pair = pair();
        ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<ByteBuffer>> received = new ArrayList<>();
      for (BlockingLink end : List.of(pair.near(), pair.far())) {
        received.add(
            threads.submit(
                () -> {
                  end.write(ByteBuffer.wrap(data), soon());
                  return ByteBuffer.wrap(data);
                }));
        received.add(
            threads.submit(
                () -> {
                  ByteBuffer all = ByteBuffer.allocate(data.length);
                  end.readFully(all, soon());
                  return all.flip();
                }));
      }
      for (Future<ByteBuffer> bytes : received) {
        assertEquals(ByteBuffer.wrap(data), bytes.get());
      }
    }
  }

  @Test
  void aLinkThatWaitsTakesNoDescriptorButItsSocket() throws IOException {
    var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    try (CleanupStack cleanup = new CleanupStack()) {
      long before = system.getOpenFileDescriptorCount();
      for (int i = 0; i < 50; i++) {
        SocketPair pair = cleanup.own(pair());
        waitBriefly(pair.near());
      }
      long taken = system.getOpenFileDescriptorCount() - before;
      assertTrue(taken < 2 * 50 + 20, taken + " descriptors");
    }
  }

  @Test
  void aCloseReachesThePeerAlthoughNothingElseHappens() throws IOException {
    try (SocketPair pair = pair()) {
      waitBriefly(pair.far());
      waitBriefly(pair.near());
      pair.near().close();

      String reason =
          assertThrows(IOException.class, () -> pair.far().read(ByteBuffer.allocate(1), soon()))
              .getMessage();
      assertTrue(reason.contains("reset"), reason);
    }
  }

  @Test
  @Tag("system")
  void aLinkWaitsWhenNoDescriptorIsLeft() throws Exception {
    Process child =
        new ProcessBuilder(
                "sh",
                "-c",
                "ulimit -n 256 && exec \"$@\"",
                "sh",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                WithoutDescriptors.class.getName())
            .redirectErrorStream(true)
            .start();

    assertEquals("read 1", new String(child.getInputStream().readAllBytes(), UTF_8).strip());
  }

  static final class WithoutDescriptors {
    private WithoutDescriptors() {}

    public static void main(String[] args) throws Exception {
      // Loading a class from a folder takes a descriptor.
      readLate(pair(), () -> {});
      SharedSelector.release(SharedSelector.acquire());
      List<SocketChannel> all = new ArrayList<>();
      System.out.println("read " + readLate(pair(), () -> takeAll(all)));
    }

    private static int readLate(SocketPair pair, Runnable before) throws Exception {
      before.run();
      FutureTask<Integer> read =
          new FutureTask<>(() -> pair.near().read(ByteBuffer.allocate(1), soon()));
      Thread.ofPlatform().start(read);
      waitBriefly(pair.far());
      Thread.sleep(50);
      pair.far().write(ByteBuffer.allocate(1), soon());
      return read.get();
    }

    private static void takeAll(List<SocketChannel> all) {
      assertThrows(
          IOException.class,
          () -> {
            for (int i = 0; i < 256; i++) {
              all.add(SocketChannel.open());
            }
          });
    }
  }
}
