package io.weft.support.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.Poller;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LinkPollerTest {
  private static final Duration LONG = Duration.ofMinutes(1);

  private final LinkPoller<BlockingLink> poller = LinkPoller.spinning();

  @AfterEach
  void closePoller() {
    poller.close();
  }

  @Test
  void oneWaitCoversASocketAndANativeDescriptor() throws Exception {
    EventLink event = new EventLink();
    try (SocketPair pair = SocketPair.open();
        BlockingLink nativeLink = new BlockingLink(event, "event")) {
      pair.near().register(poller, pair.near());
      nativeLink.register(poller, nativeLink);

      Thread.ofVirtual().start(() -> signalOnceArmed(event));
      assertSame(nativeLink, nextWithBytes());
      pair.far().write(ByteBuffer.allocate(1), Deadline.NONE);
      assertSame(pair.near(), nextWithBytes());
    }
  }

  @Test
  void aPlainSocketIsReportedAndClosesFullyOnceItsKeyIsCancelled() throws Exception {
    try (LinkPoller<String> sockets = LinkPoller.yielding();
        ServerSocketChannel server =
            ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        SocketChannel near = SocketChannel.open(server.getLocalAddress());
        SocketChannel far = server.accept()) {
      assertThrows(IllegalBlockingModeException.class, () -> sockets.register(near, "near"));
      near.configureBlocking(false);
      Poller.Key key = sockets.register(near, "near");
      List<String> seen = new ArrayList<>();
      Poller.Handler<String> record = (name, r, w) -> seen.add(name + " " + r + " " + w);
      assertEquals(0, sockets.poll(Duration.ZERO, record));

      far.write(ByteBuffer.allocate(1));
      sockets.poll(LONG, record);
      key.interest(false, true);
      sockets.poll(LONG, record);
      assertEquals(List.of("near true false", "near false true"), seen);

      key.cancel();
      assertEquals(0, sockets.poll(Duration.ZERO, record));
      assertFalse(near.isRegistered());
    }
  }

  @Test
  void aBlockingReadSleepsOnANativeDescriptor() throws Exception {
    EventLink event = new EventLink();
    try (BlockingLink link = new BlockingLink(event, "event")) {
      Thread.ofVirtual().start(() -> signalOnceArmed(event));

      assertEquals(8, link.read(ByteBuffer.allocate(8), Deadline.NONE));
    }
  }

  @Test
  void reportsOnlyWhatIsAskedFor() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      Poller.Key key = pair.near().register(poller, pair.near());
      List<String> seen = new ArrayList<>();
      Poller.Handler<BlockingLink> record = (_, r, w) -> seen.add(r + " " + w);

      assertEquals(0, poller.poll(Duration.ofMillis(20), record));
      key.interest(true, true);
      assertEquals(1, poller.poll(LONG, record));
      key.cancel();
      assertEquals(0, poller.poll(Duration.ofMillis(20), record));
      assertEquals(List.of("false true"), seen);
    }
  }

  @Test
  void aWakeupBeforeThePollEndsIt() throws Exception {
    poller.wakeup();

    assertEquals(0, poller.poll(Duration.ofDays(1), (_, _, _) -> {}));
  }

  @Test
  void closingAPolledLinkReachesThePeerWithNoFurtherPoll() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      pair.near().register(poller, pair.near());
      poller.poll(Duration.ofMillis(5), (_, _, _) -> {});
      pair.near().close();

      assertThrows(IOException.class, () -> pair.far().read(ByteBuffer.allocate(1), Deadline.NONE));
    }
  }

  @Test
  void aLinkThatIsAbortedWithAReasonIsReportedSoThatItsOwnerFindsOut() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      pair.near().register(poller, pair.near());
      poller.poll(Duration.ofMillis(5), (_, _, _) -> {});
      pair.near().abort("its component was removed");

      var e = assertThrows(IOException.class, this::nextWithBytes);
      assertEquals("near: its component was removed", e.getMessage());
      pair.near().finish();
      assertEquals(0, poller.poll(Duration.ofMillis(20), (_, _, _) -> {}));
    }
  }

  @Test
  void aClosedPollerDoesNotKeepALinkFromAnother() throws Exception {
    try (SocketPair pair = SocketPair.open()) {
      LinkPoller<BlockingLink> closed = LinkPoller.yielding();
      closed.close();
      pair.near().register(closed, pair.near());

      pair.near().register(poller, pair.near());
      pair.far().write(ByteBuffer.allocate(1), Deadline.NONE);
      assertSame(pair.near(), nextWithBytes());
    }
  }

  private static void signalOnceArmed(EventLink event) {
    event.armed.acquireUninterruptibly();
    event.signal();
  }

  private BlockingLink nextWithBytes() throws IOException {
    List<BlockingLink> found = new ArrayList<>();
    while (found.isEmpty()) {
      poller.poll(
          LONG,
          (link, _, _) -> {
            if (link.tryRead(ByteBuffer.allocate(8)) > 0) {
              found.add(link);
            }
          });
    }
    return found.getFirst();
  }
}
