package io.weft.it.channels;

import static io.weft.ConnectFailedException.Reason.NO_PATH;
import static io.weft.it.channels.OpenGrid.assertCarries;
import static io.weft.it.channels.OpenGrid.assertFails;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams with {@code parallel}, and with other layers above and below it. */
class StripingTest extends OnOpenGrid {
  private static final int BULK_BYTES = 2 << 20;

  private TestComponents components;
  private FaultyDriver faulty;
  private Node a;
  private Listener listener;
  private Connection near;
  private Connection far;

  @BeforeEach
  void buildTheDriver() throws IOException {
    a = grid.join("a.lyon");
    components = new TestComponents(grid);
    // The trait spares most cases a handshake for each lane, and the cipher.
    faulty = new FaultyDriver(components, "faulty", Trait.ENCRYPTS);
    listener = grid.join("b.nice").listen("talk");
  }

  private void connect(String assembly) throws IOException {
    near = a.connect("b.nice", "talk", ConnectOptions.DEFAULTS.withAssembly(assembly));
    far = listener.accept();
    assertEquals(List.of(assembly, assembly), List.of(near.assembly(), far.assembly()));
  }

  private static void assertCarriesBulk(Connection from, Connection to) throws Exception {
    byte[] bytes = new byte[BULK_BYTES];
    ThreadLocalRandom.current().nextBytes(bytes);
    CompletableFuture<Integer> writing = from.writeAsync(ByteBuffer.wrap(bytes));
    assertArrayEquals(bytes, to.inputStream().readNBytes(bytes.length));
    writing.get();
  }

  private void assertEndsCleanly() throws Exception {
    near.shutdownOutput();
    assertEquals(-1, far.inputStream().read());
    assertCarriesBulk(far, near);
    far.close();
    assertEquals(-1, near.inputStream().read());
    assertTrue(far.delivered().get());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "lz4/parallel:lanes=8/faulty",
        "tls/parallel:lanes=8/faulty",
        "resume/parallel:lanes=8/faulty",
        "parallel:lanes=8/resume/faulty",
        "mux/resume/parallel:lanes=8/faulty"
      })
  void everyLaneCarriesBytesWhateverIsAboveAndBelow(String assembly) throws Exception {
    connect(assembly);

    while (Collections.min(faulty.written()) < 100_000) {
      assertCarriesBulk(near, far);
    }

    assertEquals(8, faulty.links());
    assertEndsCleanly();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "parallel:lanes=4/faulty",
        "parallel:lanes=4/mux/faulty",
        "parallel:lanes=4/mux/resume/faulty",
        "parallel:lanes=4/resume/mux/faulty"
      })
  void lanesKeepLinksOfTheirOwnBesideASharedOne(String assembly) throws Exception {
    ping(a, "b.nice", "mux/resume/faulty");

    for (int connections = 1; connections <= 2; connections++) {
      connect(assembly);
      assertCarriesBulk(near, far);
      assertEquals(1 + 4 * connections, faulty.links());
    }

    assertEndsCleanly();
    near.abort();
  }

  /** The lane takes all that it is given, so only the lack of receipts shows how slow it is. */
  @Test
  void aLaneThatDeliversNothingHoldsUpNeitherMessagesNorBulkNorTheEnd() throws Exception {
    connect("parallel:lanes=3/faulty");
    faulty.silence(0);

    assertCarries(near, far);
    for (int i = 0; i < 16; i++) {
      assertCarriesBulk(near, far);
    }

    assertTrue(faulty.written().getFirst() < 4L * BULK_BYTES, faulty.written()::toString);
    assertEndsCleanly();
  }

  @Test
  void aStreamLastsAsLongAsOneOfItsLanes() throws Exception {
    connect("parallel:lanes=3/faulty");
    for (int lane = 0; lane < 2; lane++) {
      faulty.cut(lane);
      assertCarriesBulk(near, far);
      assertCarriesBulk(far, near);
    }

    faulty.cut(2);

    assertThrows(IOException.class, () -> assertCarries(near, far));
    assertSays(assertThrows(IOException.class, near.inputStream()::read), "it was cut");
  }

  @ParameterizedTest
  @ValueSource(strings = {"resume/parallel:lanes=3/faulty", "parallel:lanes=3/resume/faulty"})
  void withResumeItOutlivesAllOfItsLinks(String assembly) throws Exception {
    connect(assembly);
    assertCarriesBulk(near, far);

    faulty.cut();

    do {
      assertCarriesBulk(near, far);
    } while (faulty.links() < 6);
    assertEndsCleanly();
  }

  @ParameterizedTest
  @CsvSource({"parallel/faulty, true", "parallel/faulty, false", "parallel/resume/faulty, true"})
  void autoStartsWithOneLaneAndEitherEndTriesMoreUnderBulk(String assembly, boolean outwards)
      throws Exception {
    connect(assembly);
    assertCarries(near, far);
    assertEquals(1, faulty.links());

    keepBusyUntil(outwards, () -> faulty.links() >= 4);

    assertEndsCleanly();
  }

  @ParameterizedTest
  @ValueSource(strings = {"parallel/gate", "parallel/resume/gate"})
  void autoGoesOnWhenNoFurtherLaneOpens(String assembly) throws Exception {
    AtomicInteger asked = new AtomicInteger();
    components.register(
        Descriptor.Kind.FILTER,
        "gate",
        (setup, deadline) -> {
          if (setup.initiator() && asked.incrementAndGet() > 1) {
            throw new IOException("it has no room");
          }
          return setup.below(deadline);
        });
    connect(assembly + "/faulty");

    keepBusyUntil(true, () -> asked.get() >= 4);

    assertEndsCleanly();
    assertEquals(1, faulty.links());
  }

  /** Slows the faulty, since only a stream that waits for its lanes gets more. */
  private void keepBusyUntil(boolean outwards, BooleanSupplier condition) throws Exception {
    faulty.nanosPerRead = 2_000_000;
    while (!condition.getAsBoolean()) {
      assertCarriesBulk(outwards ? near : far, outwards ? far : near);
    }
    faulty.nanosPerRead = 0;
  }

  @Test
  void aStackThatCannotWorkIsRefused() {
    assertFails(
        NO_PATH, () -> connect("parallel:lanes=33/faulty"), "auto, or a whole number from 1 to 32");
    assertFails(NO_PATH, () -> connect("parallel:lanes=many/faulty"), "\"many\"");
    assertSays(
        assertThrows(
            IOException.class,
            () -> grid.join("c.nice", "<rule channel='control' use='parallel/tls/tcp'/>")),
        "parallel is for data connections");
    faulty.closed = true;
    assertFails(NO_PATH, () -> connect("parallel:lanes=4/faulty"), "faulty: it is closed");
  }
}
