package io.weft.it.channels;

import static io.weft.ConnectFailedException.Reason.NO_PATH;
import static io.weft.it.channels.OpenGrid.assertFails;
import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Peer;
import io.weft.spi.Setup;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Exchanger;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the SPI promises to composites and drivers, tried with components made for the purpose. */
class SetupTest extends OnOpenGrid {

  private final BlockingQueue<Setup> initiators = new LinkedBlockingQueue<>();
  private final BlockingQueue<Setup> acceptors = new LinkedBlockingQueue<>();
  private TestComponents components;

  @BeforeEach
  void findFramework() throws IOException {
    grid.join("first.lyon");
    components = new TestComponents(grid);
    components.register(
        Descriptor.Kind.COMPOSITE,
        "spy",
        (setup, deadline) -> {
          (setup.initiator() ? initiators : acceptors).add(setup);
          return setup.below(deadline);
        });
  }

  @Test
  void aLayerOpensMoreLanesAfterItsControlChannelHasBeenReplaced() throws Exception {
    var wire = components.register(Descriptor.Kind.FILTER, "wire", Setup::below);
    String rule = "<rule channel='control' use='wire/tcp tls/tcp'/>";
    Node a = grid.join("a.lyon", rule);
    grid.join("b.lyon", rule);
    Connection connection = ping(a, "b", "spy/tls/tcp");
    assertEquals("wire/tcp", connection.settled().get().controlAssembly());
    Setup near = initiators.take();
    Setup far = acceptors.take();

    wire.unregister();

    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      // The ends open the lanes in opposite orders, so their messages have to be kept apart.
      List<Future<Link>> fars = List.of(lane(threads, far, 2), lane(threads, far, 1));
      List<Future<Link>> nears = List.of(lane(threads, near, 1), lane(threads, near, 2));
      assertJoined(nears.get(0).get(), fars.get(1).get(), 1);
      assertJoined(nears.get(1).get(), fars.get(0).get(), 2);
    }
    echoes(connection);
    assertEquals("tls/tcp", ping(a, "b").controlAssembly());
  }

  @Test
  void whatAComponentKeepsIsSharedUntilItIsDiscarded() throws Exception {
    ping(grid.join("a.lyon"), "first", "spy/shm");
    Peer peer = initiators.take().peer();
    Selector kept = peer.keep(Selector.class, Selector::open);

    assertSame(kept, peer.keep(Selector.class, Selector::open));
    peer.discard(kept);

    assertFalse(kept.isOpen());
    assertTrue(peer.keep(Selector.class, Selector::open).isOpen());
  }

  private static void assertJoined(Link near, Link far, int marker) throws IOException {
    try (BlockingLink out = new BlockingLink(near, "near");
        BlockingLink in = new BlockingLink(far, "far")) {
      ByteBuffer got = ByteBuffer.allocate(1);
      out.write(ByteBuffer.wrap(new byte[] {(byte) marker}), Deadline.NONE);
      in.readFully(got, Deadline.NONE);
      assertEquals(marker, got.get(0));
    }
  }

  private static Future<Link> lane(ExecutorService threads, Setup setup, int lane) {
    return threads.submit(() -> setup.below(lane, 7, Deadline.after(Duration.ofMinutes(1))));
  }

  @Test
  void aTaskTalksWhileTheApplicationIsIdleAndEndsWithTheConnection() throws Exception {
    Node a = grid.join("a.lyon");
    Connection connection = ping(a, "first", "spy/shm");
    Setup near = initiators.take();
    CountDownLatch ended = new CountDownLatch(2);
    near.own(ended::countDown);

    near.run(
        "heartbeat",
        () -> {
          try {
            near.send(new byte[] {42});
            new CountDownLatch(1).await();
          } finally {
            ended.countDown();
          }
        });

    assertArrayEquals(new byte[] {42}, acceptors.take().receive(Deadline.NONE));
    assertEquals(2, ended.getCount());
    connection.close();
    ended.await();
  }

  @Test
  void aSilentDriverLosesTheRaceAndIsCleanedUpAtBothEnds() throws Exception {
    CountDownLatch released = new CountDownLatch(2);
    components.register(
        Descriptor.Kind.DRIVER,
        "hole",
        (setup, deadline) -> {
          setup.own(released::countDown);
          throw new IOException("unexpected " + setup.receive(deadline).length);
        });
    Node a = grid.join("a.lyon", "<rule use='hole tcp'/>");

    Connection connection = ping(a, "first");

    assertEquals("tcp", connection.assembly());
    assertEquals("it was still opening when another won", connection.losers().getFirst().reason());
    released.await();
  }

  @Test
  void aComponentsBugAtTheFarEndIsReportedWithItsLayer() throws Exception {
    components.register(
        Descriptor.Kind.FILTER,
        "buggy",
        (setup, deadline) -> {
          if (!setup.initiator()) {
            throw new IllegalStateException("oops");
          }
          return setup.below(deadline);
        });
    Node a = grid.join("a.lyon");

    assertFails(
        NO_PATH,
        () -> ping(a, "first", "buggy/tcp"),
        "first.lyon says: buggy: java.lang.IllegalStateException: oops");
    ping(a, "first");
  }

  @Test
  void tlsNoticesTwoPathsThatWereCrossedOver() throws Exception {
    Exchanger<Link> swap = new Exchanger<>();
    components.register(
        Descriptor.Kind.FILTER,
        "cross",
        (setup, deadline) -> {
          Link mine = setup.below(deadline);
          try {
            return setup.initiator() ? swap.exchange(mine) : mine;
          } catch (InterruptedException e) {
            throw new InterruptedIOException();
          }
        });
    Node a = grid.join("a.lyon");
    ConnectOptions crossed = ConnectOptions.DEFAULTS.withAssembly("tls/cross/tcp");

    String reasons =
        Stream.generate(() -> a.connectAsync("first", Node.PING_SERVICE, crossed))
            .limit(2)
            .toList()
            .stream()
            .map(attempt -> assertThrows(ExecutionException.class, attempt::get).getMessage())
            .collect(Collectors.joining("\n"));

    assertTrue(reasons.contains("belongs to another connection"), reasons);
  }
}
