package io.weft.support.flow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.weft.spi.Deadline;
import io.weft.spi.Direction;
import io.weft.spi.FilterLink;
import io.weft.spi.Watch;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.LinkPoller;
import io.weft.support.link.SocketLink;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A wire on a socket, which a dedicated poller on the test's thread has taken over. */
@Timeout(30)
class WireTest {
  private final Queue<ByteBuffer> unsent = new ConcurrentLinkedQueue<>();
  private final BlockingQueue<Thread> readers = new LinkedBlockingQueue<>();
  private final CompletableFuture<Optional<IOException>> ended = new CompletableFuture<>();
  private final AtomicInteger writes = new AtomicInteger();
  private final LinkPoller<String> poller = LinkPoller.yielding();
  private Wire wire;
  private BlockingLink far;

  private final class Protocol implements Wire.End {
    @Override
    public @Nullable ByteBuffer outgoing() {
      ByteBuffer out = unsent.poll();
      writes.addAndGet(out == null ? 0 : 1);
      return out;
    }

    @Override
    public void received(ByteBuffer bytes) {
      readers.add(Thread.currentThread());
    }

    @Override
    public boolean caughtUp() {
      return false;
    }

    @Override
    public void ended(@Nullable IOException failure) {
      ended.complete(Optional.ofNullable(failure));
    }
  }

  @BeforeEach
  void handTheWireToThePoller() throws Exception {
    SocketLink near;
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      near = new SocketLink(SocketChannel.open(server.getLocalAddress()));
      far = new BlockingLink(new SocketLink(server.accept()), "far");
    }
    wire = new Wire("test", near, new Protocol());
    wire.start();
    poller.dedicate();
    FilterLink above =
        new FilterLink(near) {
          @Override
          public boolean ready(Direction direction, Watch watch) {
            wire.awaitedBy(watch);
            return false;
          }
        };
    new BlockingLink(above, "above").register(poller, "above");
    Thread ownThread = readerOfNextByte();
    while (!readerOfNextByte().equals(Thread.currentThread())) {
      // The wire's own thread hands over after a read.
    }
    // It hands over the writing last, and then parks.
    while (ownThread.getState() == Thread.State.RUNNABLE) {
      poll();
    }
  }

  private Thread readerOfNextByte() throws IOException {
    sendOneByte();
    while (readers.isEmpty()) {
      poll();
    }
    return readers.remove();
  }

  @AfterEach
  void closeAll() {
    poller.close();
    wire.close();
    far.close();
  }

  private void sendOneByte() throws IOException {
    far.write(ByteBuffer.allocate(1), Deadline.NONE);
  }

  private void poll() throws IOException {
    poller.poll(Duration.ofMillis(1), (_, _, _) -> {});
  }

  @Test
  void smallWritesWaitForThePollAndALargeOneIsFinishedByIt() throws IOException {
    int bytes = 32 << 20;
    unsent.add(ByteBuffer.allocate(bytes));
    wire.sendSoon();
    assertEquals(0, writes.get());

    ByteBuffer got = ByteBuffer.allocate(bytes);
    while (got.hasRemaining()) {
      poll();
      far.tryRead(got);
    }

    assertEquals(1, writes.get());
  }

  @Test
  void closingThePollerLosesNeitherAnUnfinishedWriteNorTheInput() throws Exception {
    int bytes = 32 << 20;
    unsent.add(ByteBuffer.allocate(bytes));
    wire.send();
    unsent.add(ByteBuffer.allocate(1));
    wire.sendSoon();

    poller.close();

    far.readFully(ByteBuffer.allocate(bytes + 1), Deadline.NONE);
    sendOneByte();
    assertNotEquals(Thread.currentThread(), readers.take());
  }

  @Test
  void aPollerThatStopsPollingDelaysTheWireButDoesNotStopIt() throws Exception {
    unsent.add(ByteBuffer.allocate(1));
    wire.sendSoon();
    sendOneByte();

    assertNotEquals(Thread.currentThread(), readers.take());
    far.readFully(ByteBuffer.allocate(1), Deadline.NONE);
  }

  @Test
  void aResetThatThePollerFindsIsReportedAsAFailure() throws IOException {
    far.close();

    while (!ended.isDone()) {
      poll();
    }

    assertInstanceOf(IOException.class, ended.join().orElse(null));
  }
}
