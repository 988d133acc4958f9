package io.weft.component.shm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Link;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShmLinkTest {
  private static final int RING_BYTES = 16 << 10;

  /** Both ends of a real segment, in one process. */
  private static final class Pair implements AutoCloseable {
    final Path folder = Files.createTempDirectory("shm");
    final SegmentPool makers = new SegmentPool(folder);
    final SegmentPool joiners = new SegmentPool(folder);
    final Segment made;
    final Segment joined;

    Pair() throws IOException {
      try (SegmentFiles files = SegmentFiles.create(folder, RING_BYTES)) {
        joined = SegmentFiles.join(folder, files.segment().name, RING_BYTES);
        made = files.acceptPeer();
      }
    }

    /** Fails if a name was left in the folder. */
    @Override
    public void close() throws IOException {
      made.close();
      joined.close();
      Files.delete(folder);
    }
  }

  @Property(seed = "1", tries = 150)
  void anyMixOfWritesAndReadsKeepsTheStream(
      @ForAll long seed, @ForAll @IntRange(max = 14) int scale) throws Exception {
    Random random = new Random(seed);
    byte[] data = new byte[5 * RING_BYTES];
    random.nextBytes(data);
    ByteBuffer src = ByteBuffer.wrap(data).limit(0);
    ByteBuffer dst = ByteBuffer.allocate(data.length);
    try (Pair pair = new Pair()) {
      Link writer = new ShmLink(pair.made, pair.makers);
      Link reader = new ShmLink(pair.joined, pair.joiners);
      while (dst.position() < data.length) {
        int amount = 1 + random.nextInt(1 << scale);
        if (src.position() < data.length && random.nextInt(5) < 3) {
          writer.write(src.limit(Math.min(data.length, src.position() + amount)));
        } else {
          reader.read(dst.limit(Math.min(data.length, dst.position() + amount)));
        }
      }
      writer.closeWrite();

      assertArrayEquals(data, dst.array());
      assertEquals(-1, reader.read(ByteBuffer.allocate(1)));
    }
  }

  @Test
  void aFullRingStillHasRoomForTheEnd() throws Exception {
    try (Pair pair = new Pair()) {
      Link writer = new ShmLink(pair.made, pair.makers);
      int written = 0;
      while (writer.write(ByteBuffer.allocate(1)) == 1) {
        written++;
      }
      writer.closeWrite();

      Link reader = new ShmLink(pair.joined, pair.joiners);
      assertEquals(written, reader.read(ByteBuffer.allocate(RING_BYTES)));
      assertEquals(-1, reader.read(ByteBuffer.allocate(1)));
    }
  }

  @Test
  void aSegmentIsOfferedAgainOnlyWhenBothEndsHaveLeftIt() throws Exception {
    try (Pair pair = new Pair()) {
      new ShmLink(pair.made, pair.makers).close();
      assertNull(pair.makers.takeOwn(RING_BYTES));

      new ShmLink(pair.joined, pair.joiners).close();
      assertSame(pair.made, pair.makers.takeOwn(RING_BYTES));
    }
  }

  @Test
  void aSegmentWithoutThePeersTokenDoesNotCountAsShared() throws Exception {
    byte[] tokens = "a value that only the two ends know".getBytes(UTF_8);
    try (Pair pair = new Pair()) {
      assertThrows(ProtocolException.class, () -> pair.joined.checkPeersToken(tokens));

      pair.made.writeToken(tokens);
      pair.joined.checkPeersToken(tokens);
      assertThrows(ProtocolException.class, () -> pair.made.checkPeersToken(tokens));
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {-2, RING_BYTES, 1L << 32})
  void aCorruptLengthIsAnError(long word) {
    ByteBuffer ring = ByteBuffer.allocateDirect(RING_BYTES).order(ByteOrder.nativeOrder());
    RingReader reader = new RingReader(ring.putLong(0, word), null, 0, null);

    assertThrows(ProtocolException.class, () -> reader.read(ByteBuffer.allocate(8)));
  }

  @Test
  void aPeerCannotNameAPath(@TempDir Path folder) {
    assertThrows(ProtocolException.class, () -> SegmentFiles.join(folder, "../other", RING_BYTES));
  }

  @Test
  void theSweepRemovesOnlyWhatADeadProcessLeft(@TempDir Path folder) throws Exception {
    Process dead = new ProcessBuilder("true").start();
    dead.waitFor();
    try (SegmentFiles live = SegmentFiles.create(folder, RING_BYTES)) {
      String name = live.segment().name;
      Path stale =
          folder.resolve(
              name.replace("-" + ProcessHandle.current().pid() + "-", "-" + dead.pid() + "-"));
      Files.createFile(Files.createDirectory(stale).resolve("memory"));

      SegmentFiles.sweep(folder);

      assertFalse(Files.exists(stale));
      assertTrue(Files.exists(folder.resolve(name)));
    }
  }
}
