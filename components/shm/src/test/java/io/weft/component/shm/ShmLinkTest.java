package io.weft.component.shm;

import static io.weft.component.shm.ChunkFile.CHUNK_BYTES;
import static io.weft.component.shm.RecordLayout.IN_CHUNK;
import static io.weft.component.shm.RecordLayout.RING_BYTES;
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
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShmLinkTest {
  private static final int WINDOW_BYTES = 4 * CHUNK_BYTES;
  private static final Duration NEVER = Duration.ofDays(1);

  /** Both ends of a real segment, in one process. */
  private record Ends(Segment made, Segment joined, Link writer, Link reader) {}

  /** Two nodes that share chunk files. The budget is that of the one that writes. */
  private static final class Peers implements AutoCloseable {
    final Path folder = Files.createTempDirectory("shm");
    final SegmentPool makers;
    final SegmentPool joiners = new SegmentPool(folder, new ChunkBudget(1 << 20, NEVER));
    final List<Link> open = new ArrayList<>();

    Peers(ChunkBudget budget) throws IOException {
      makers = new SegmentPool(folder, budget);
    }

    Peers(int chunks) throws IOException {
      this(new ChunkBudget((long) chunks * CHUNK_BYTES, NEVER));
    }

    Ends connect() throws IOException {
      try (ChunkFilePair own = makers.sharedChunks();
          ChunkFilePair peers = own == null ? null : joiners.namedChunks(own.name, own.side);
          SegmentFiles files = SegmentFiles.create(folder, own, makers.budget)) {
        Segment joined = SegmentFiles.join(folder, files.segment().name, peers, joiners.budget);
        Segment made = files.acceptPeer();
        made.writeToken(random(made.name.hashCode(), 32));
        makers.keepChunks(made.chunks);
        joiners.keepChunks(joined.chunks);
        Link writer = new ShmLink(made, makers, WINDOW_BYTES);
        Link reader = new ShmLink(joined, joiners, WINDOW_BYTES);
        open.addAll(List.of(writer, reader));
        return new Ends(made, joined, writer, reader);
      }
    }

    void close(Link link) {
      open.remove(link);
      link.close();
    }

    /** Fails if a name was left in the folder. */
    @Override
    public void close() throws IOException {
      open.forEach(Link::close);
      makers.close();
      joiners.close();
      makers.budget.close();
      Files.delete(folder);
    }
  }

  private static byte[] random(long seed, int length) {
    byte[] data = new byte[length];
    new Random(seed).nextBytes(data);
    return data;
  }

  /** Writes in pieces of that size until there is no room, and returns the total. */
  private static int fill(Link writer, int pieceBytes) throws IOException {
    ByteBuffer piece = ByteBuffer.allocate(pieceBytes);
    int total = 0;
    for (int count; (count = writer.write(piece.clear())) > 0; ) {
      total += count;
    }
    return total;
  }

  private static int drain(Link reader) throws IOException {
    return reader.read(ByteBuffer.allocate(2 * WINDOW_BYTES));
  }

  private static int allocated(Ends ends) {
    return ends.made.chunks.outgoing.allocated();
  }

  @Property(seed = "1", tries = 150)
  void anyMixOfWritesAndReadsKeepsStreamsThatShareChunksApart(
      @ForAll long seed,
      @ForAll @IntRange(min = 3, max = 17) int scale,
      @ForAll @IntRange(min = 1, max = 9) int chunks)
      throws Exception {
    Random random = new Random(seed);
    int length = Math.min(2 * WINDOW_BYTES, 1000 << scale);
    try (Peers peers = new Peers(chunks)) {
      Ends[] ends = {peers.connect(), peers.connect()};
      ByteBuffer[] src = {ByteBuffer.wrap(random(1, length)), ByteBuffer.wrap(random(2, length))};
      ByteBuffer[] dst = {ByteBuffer.allocate(length), ByteBuffer.allocate(length)};
      while (dst[0].position() + dst[1].position() < 2 * length) {
        int i = random.nextInt(2);
        int amount = 1 + random.nextInt(1 << random.nextInt(scale - 3, scale + 1));
        if (src[i].position() < length && random.nextInt(5) < 3) {
          ends[i].writer.write(src[i].limit(Math.min(length, src[i].position() + amount)));
        } else if (dst[i].position() < length) {
          ends[i].reader.read(dst[i].limit(Math.min(length, dst[i].position() + amount)));
        }
      }

      for (int i = 0; i < 2; i++) {
        ends[i].writer.closeWrite();
        assertArrayEquals(src[i].array(), dst[i].array());
        assertEquals(-1, drain(ends[i].reader));
      }
      assertTrue(allocated(ends[0]) <= chunks);
    }
  }

  @Test
  @Timeout(60)
  void aReaderThatRacesWithAppendsAndWithReclaimingGetsEveryByte() throws Exception {
    ByteBuffer src = ByteBuffer.wrap(random(3, 16 << 20)).limit(0);
    ByteBuffer dst = ByteBuffer.allocate(src.capacity());
    try (Peers peers = new Peers(new ChunkBudget(3 * CHUNK_BYTES, Duration.ofNanos(50_000)))) {
      Ends ends = peers.connect();
      FutureTask<Integer> reading =
          new FutureTask<>(
              () -> {
                while (dst.hasRemaining()) {
                  if (ends.reader.read(dst) == 0) {
                    LockSupport.parkNanos(1);
                  }
                }
                return dst.position();
              });
      Thread.ofPlatform().daemon().start(reading);
      Random random = new Random(4);
      while (src.position() < src.capacity() && !reading.isDone()) {
        int amount = 1 + random.nextInt(1 << random.nextInt(13));
        if (ends.writer.write(src.limit(Math.min(src.capacity(), src.position() + amount))) == 0) {
          LockSupport.parkNanos(1);
        }
      }

      assertEquals(src.capacity(), reading.get());
      assertArrayEquals(src.array(), dst.array());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 1000, 2000, 1 << 20})
  void writesOfAnySizeFillTheWindowAndLeaveRoomForTheEnd(int pieceBytes) throws Exception {
    try (Peers peers = new Peers(16)) {
      Ends ends = peers.connect();
      int written = fill(ends.writer, pieceBytes);
      ends.writer.closeWrite();

      assertTrue(written > WINDOW_BYTES - CHUNK_BYTES, written + " bytes");
      assertEquals(WINDOW_BYTES / CHUNK_BYTES, allocated(ends));
      assertEquals(written, drain(ends.reader));
      assertEquals(-1, drain(ends.reader));
    }
  }

  @Test
  void shortMessagesTakeNoChunk() throws Exception {
    try (Peers peers = new Peers(16)) {
      Ends ends = peers.connect();
      for (int i = 0; i < 100; i++) {
        assertEquals(1100, ends.writer.write(ByteBuffer.allocate(1100)));
        assertEquals(1100, drain(ends.reader));
      }

      assertEquals(0, allocated(ends));
    }
  }

  @Test
  void unreadChunksAreFreedOnlyWhenBothEndsHaveClosed() throws Exception {
    try (Peers peers = new Peers(2)) {
      Ends stalled = peers.connect();
      Ends other = peers.connect();
      fill(stalled.writer, CHUNK_BYTES);
      peers.close(stalled.writer);
      assertTrue(fill(other.writer, CHUNK_BYTES) < RING_BYTES);
      assertTrue(drain(other.reader) > 0);

      peers.close(stalled.reader);

      assertTrue(fill(other.writer, CHUNK_BYTES) >= 2 * CHUNK_BYTES);
    }
  }

  @Test
  void peersShareTheBudgetEqually() throws Exception {
    ChunkBudget budget = new ChunkBudget(WINDOW_BYTES, NEVER);
    try (Peers first = new Peers(budget);
        Peers second = new Peers(budget)) {
      Ends early = first.connect();
      Ends late = second.connect();
      fill(early.writer, CHUNK_BYTES);
      drain(early.reader);
      assertEquals(3, allocated(early));

      fill(late.writer, CHUNK_BYTES);

      assertEquals(List.of(2, 2), List.of(allocated(early), allocated(late)));
    }
  }

  @Test
  void stalledLinksLeaveChunksToTheOthersOfTheirPeer() throws Exception {
    try (Peers peers = new Peers(21)) {
      for (int i = 0; i < 4; i++) {
        fill(peers.connect().writer, CHUNK_BYTES);
      }

      assertEquals(2, fill(peers.connect().writer, CHUNK_BYTES) / CHUNK_BYTES);
    }
  }

  @Test
  void aStalledPeerLeavesChunksToOtherPeers() throws Exception {
    ChunkBudget budget = new ChunkBudget(4 * WINDOW_BYTES, NEVER);
    try (Peers stalled = new Peers(budget);
        Peers other = new Peers(budget)) {
      for (int i = 0; i < 8; i++) {
        fill(stalled.connect().writer, CHUNK_BYTES);
      }

      assertTrue(fill(other.connect().writer, CHUNK_BYTES) >= WINDOW_BYTES);
    }
  }

  @Test
  @Timeout(60)
  void idleChunksAreReleasedAndUnreadOnesStay() throws Exception {
    byte[] data = random(5, CHUNK_BYTES);
    try (Peers peers = new Peers(new ChunkBudget(1 << 20, Duration.ofMillis(1)))) {
      Ends unread = peers.connect();
      Ends idle = peers.connect();
      unread.writer.write(ByteBuffer.wrap(data));
      fill(idle.writer, CHUNK_BYTES);
      drain(idle.reader);

      while (allocated(idle) > 1) {
        Thread.sleep(1);
      }

      ByteBuffer dst = ByteBuffer.allocate(CHUNK_BYTES);
      unread.reader.read(dst);
      assertArrayEquals(data, dst.array());
    }
  }

  @Test
  void aSegmentIsOfferedAgainOnlyWhenBothEndsHaveLeftIt() throws Exception {
    try (Peers peers = new Peers(1)) {
      Ends ends = peers.connect();
      peers.close(ends.writer);
      assertNull(peers.makers.takeOwn());

      peers.close(ends.reader);
      try (Segment again = peers.makers.takeOwn()) {
        assertSame(ends.made, again);
      }
    }
  }

  @Test
  void chunkFilesAreNotOfferedToAPeerThatHasDroppedThem() throws Exception {
    try (Peers peers = new Peers(1)) {
      assertSame(peers.connect().made.chunks, peers.connect().made.chunks);

      peers.joiners.close();

      assertNull(peers.makers.sharedChunks());
    }
  }

  @Test
  void aSegmentWithoutThePeersTokenDoesNotCountAsShared() throws Exception {
    byte[] tokens = "a value that only the two ends know".getBytes(UTF_8);
    try (Peers peers = new Peers(1)) {
      Ends pair = peers.connect();
      assertThrows(ProtocolException.class, () -> pair.joined.checkPeersToken(tokens));

      pair.made.writeToken(tokens);
      pair.joined.checkPeersToken(tokens);
      assertThrows(ProtocolException.class, () -> pair.made.checkPeersToken(tokens));
    }
  }

  @ParameterizedTest
  @ValueSource(
      longs = {
        -2,
        RING_BYTES,
        1L << 32,
        IN_CHUNK,
        IN_CHUNK | (CHUNK_BYTES + 1),
        IN_CHUNK | (1L << 32) | 1
      })
  void aCorruptRecordIsAnError(long word) {
    ByteBuffer ring = ByteBuffer.allocateDirect(RING_BYTES).order(ByteOrder.nativeOrder());
    ChunkFile chunks = new ChunkFile(ByteBuffer.allocateDirect(ChunkFile.start(1)));
    RingReader reader = new RingReader(ring.putLong(0, word), null, 0, null, chunks);

    assertThrows(ProtocolException.class, () -> reader.read(ByteBuffer.allocate(8), false));
  }

  @Test
  void aPeerCannotNameAPath(@TempDir Path folder) {
    assertThrows(ProtocolException.class, () -> SegmentFiles.join(folder, "../other", null, null));
  }

  @Test
  void theSweepRemovesOnlyWhatADeadProcessLeft(@TempDir Path folder) throws Exception {
    Process dead = new ProcessBuilder("true").start();
    dead.waitFor();
    try (SegmentFiles live = SegmentFiles.create(folder, null, new ChunkBudget(1 << 20, NEVER))) {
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
