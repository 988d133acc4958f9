package io.weft.component.shm;

import io.weft.internal.lifecycle.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.net.ProtocolException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The two {@link ChunkFile}s between this process and a peer, one for each direction. They are made
 * with the first segment, and later segments share them. Each segment holds a reference, and so
 * does the peer's {@link SegmentPool}.
 */
final class ChunkFilePair implements Closeable {
  /** The state of a side whose pool has the pair, so that the other side may name it in offers. */
  private static final long KEPT = 1;

  /** The state of a side that takes no more segments for the pair. */
  private static final long DROPPED = 2;

  /** The name of the segment with which the files were made. */
  final String name;

  /** This end's side of that segment. A node that connects to itself has both. */
  final int side;

  final ChunkAllocator outgoing;
  final ChunkFile incoming;

  private final Arena arena;
  private final AtomicInteger references = new AtomicInteger(1);

  private ChunkFilePair(
      String name, int side, Arena arena, ChunkAllocator outgoing, ChunkFile incoming) {
    this.name = name;
    this.side = side;
    this.arena = arena;
    this.outgoing = outgoing;
    this.incoming = incoming;
  }

  /** Maps two files whose headers have memory. */
  @SuppressWarnings("MustBeClosedChecker") // The arena is closed with the last reference.
  static ChunkFilePair open(String name, int side, Path outgoing, Path incoming, ChunkBudget budget)
      throws IOException {
    Arena arena = Arena.ofShared();
    RandomAccessFile own = null;
    try (RandomAccessFile peers = new RandomAccessFile(incoming.toFile(), "rw")) {
      own = new RandomAccessFile(outgoing.toFile(), "rw");
      return new ChunkFilePair(
          name, side, arena, new ChunkAllocator(map(own, arena), own, budget), map(peers, arena));
    } catch (IOException e) {
      Resources.closeQuietly(own);
      arena.close();
      throw e;
    }
  }

  private static ChunkFile map(RandomAccessFile file, Arena arena) throws IOException {
    long bytes = file.length();
    if (bytes < ChunkFile.start(1) || bytes > ChunkFile.start(ChunkFile.MAX_CAPACITY)) {
      throw new ProtocolException("a file of chunks cannot have " + bytes + " bytes");
    }
    return new ChunkFile(
        file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena).asByteBuffer());
  }

  /** Returns one more reference, to be closed. */
  ChunkFilePair retain() {
    references.incrementAndGet();
    return this;
  }

  /** Takes the pool's reference, and tells the peer so. */
  void keep() {
    retain().outgoing.chunks.setState(KEPT);
  }

  /** Undoes {@link #keep}. */
  void drop() {
    outgoing.chunks.setState(DROPPED);
    close();
  }

  boolean isKeptByPeer() {
    return incoming.state() == KEPT;
  }

  boolean isDroppedByPeer() {
    return incoming.state() == DROPPED;
  }

  /** Frees what a link left unread in both directions. */
  void freeAll(long owner) {
    outgoing.chunks.freeAll(owner);
    incoming.freeAll(owner);
  }

  @Override
  public void close() {
    if (references.decrementAndGet() == 0) {
      outgoing.chunks.setState(DROPPED);
      outgoing.close();
      arena.close();
    }
  }
}
