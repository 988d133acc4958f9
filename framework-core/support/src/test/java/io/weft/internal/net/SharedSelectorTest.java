package io.weft.internal.net;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.UnixOperatingSystemMXBean;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketPair;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class SharedSelectorTest {
  private static SocketPair pair(SharedSelector board) throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      return new SocketPair(
          new BlockingLink(board.link(SocketChannel.open(server.getLocalAddress())), "near"),
          new BlockingLink(board.link(server.accept()), "far"));
    }
  }

  private static Deadline soon() {
    return Deadline.after(Duration.ofSeconds(25));
  }

  @Test
  void aReaderAndAWriterOfOneSocketAreEachWoken() throws Exception {
    byte[] data = new byte[16 << 20];
    new Random(1).nextBytes(data);
    try (SharedSelector board = new SharedSelector();
        SocketPair pair = pair(board);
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
    List<SocketPair> pairs = new ArrayList<>();
    try (SharedSelector board = new SharedSelector()) {
      long before = system.getOpenFileDescriptorCount();
      for (int i = 0; i < 50; i++) {
        SocketPair pair = pair(board);
        pairs.add(pair);
        assertThrows(
            SocketTimeoutException.class,
            () -> pair.near().read(ByteBuffer.allocate(1), Deadline.after(Duration.ofMillis(2))));
      }
      long taken = system.getOpenFileDescriptorCount() - before;
      pairs.forEach(SocketPair::close);
      assertTrue(taken < 2 * 50 + 20, taken + " descriptors");
    }
  }

  @Test
  void aCloseReachesThePeerAlthoughNothingElseHappens() throws IOException {
    try (SharedSelector board = new SharedSelector();
        SocketPair pair = pair(board)) {
      pair.near().close();

      String reason =
          assertThrows(IOException.class, () -> pair.far().read(ByteBuffer.allocate(1), soon()))
              .getMessage();
      assertTrue(reason.contains("reset"), reason);
    }
  }
}
