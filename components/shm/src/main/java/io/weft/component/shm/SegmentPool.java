package io.weft.component.shm;

import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The chunk files and the idle segments that are shared with one peer. A connection that reuses a
 * segment needs no system call. The side that created a segment offers it again once both sides
 * have kept it.
 */
final class SegmentPool implements Closeable {
  /** Enough for a few connections at a time. Each holds two descriptors. */
  private static final int MAX_IDLE = 4;

  final Path folder;
  final ChunkBudget budget;

  // Guarded by this.
  private final List<Segment> own = new ArrayList<>();
  private final List<Segment> peers = new ArrayList<>();

  /** There is more than one only if several first segments were made at once. */
  private final List<ChunkFilePair> chunks = new ArrayList<>();

  private @Nullable String whyUnshareable;
  private boolean closed;

  SegmentPool(Path folder, ChunkBudget budget) {
    this.budget = budget;
    this.folder = folder;
  }

  /** Remembers that no segment can be shared with this peer, and returns the error to throw. */
  synchronized IOException markUnshareable(String reason) {
    whyUnshareable = reason;
    return new IOException(reason);
  }

  synchronized void checkShareable() throws IOException {
    if (whyUnshareable != null) {
      throw new IOException(whyUnshareable);
    }
  }

  /** Keeps the chunk files of a new segment for later ones. */
  synchronized void keepChunks(ChunkFilePair pair) {
    for (ChunkFilePair old; (old = take(chunks, ChunkFilePair::isDroppedByPeer)) != null; ) {
      old.drop();
    }
    if (!closed && !chunks.contains(pair)) {
      chunks.add(pair);
      pair.keep();
    }
  }

  /** Returns a reference to chunk files that both sides have kept, if there are any. */
  synchronized @Nullable ChunkFilePair sharedChunks() {
    return retainChunks(ChunkFilePair::isKeptByPeer);
  }

  /** Returns a reference to the chunk files that the peer has named, with its side of them. */
  synchronized ChunkFilePair namedChunks(String name, long peersSide) throws ProtocolException {
    ChunkFilePair found = retainChunks(pair -> pair.name.equals(name) && pair.side != peersSide);
    if (found == null) {
      throw new ProtocolException("the chunk files that were offered again are gone");
    }
    return found;
  }

  private @Nullable ChunkFilePair retainChunks(Predicate<ChunkFilePair> wanted) {
    for (ChunkFilePair pair : chunks) {
      if (wanted.test(pair)) {
        return pair.retain();
      }
    }
    return null;
  }

  /** Returns a segment that this side made and both sides have kept, if there is one. */
  synchronized @Nullable Segment takeOwn() {
    return take(own, segment -> segment.peerState() == Segment.KEPT);
  }

  synchronized Segment takePeers(String name) throws ProtocolException {
    Segment found = take(peers, segment -> segment.name.equals(name));
    if (found == null) {
      throw new ProtocolException("the segment that was offered again is gone");
    }
    return found;
  }

  private static <T> @Nullable T take(List<T> idle, Predicate<T> wanted) {
    for (int i = 0; i < idle.size(); i++) {
      if (wanted.test(idle.get(i))) {
        return idle.remove(i);
      }
    }
    return null;
  }

  /** Takes back the segment of a closed link. */
  synchronized void release(Segment segment, boolean reusable) {
    List<Segment> idle = segment.side == 0 ? own : peers;
    for (Segment dropped; (dropped = take(idle, s -> s.peerState() == Segment.DROPPED)) != null; ) {
      dropped.close();
    }
    boolean keep =
        reusable && !closed && idle.size() < MAX_IDLE && segment.peerState() != Segment.DROPPED;
    segment.leave(keep ? Segment.KEPT : Segment.DROPPED);
    if (keep) {
      idle.add(segment);
    } else {
      segment.close();
    }
  }

  /** Also clears up after the peer, which may have been killed while it made a segment. */
  @Override
  public synchronized void close() {
    closed = true;
    own.forEach(Segment::close);
    peers.forEach(Segment::close);
    own.clear();
    peers.clear();
    chunks.forEach(ChunkFilePair::drop);
    chunks.clear();
    SegmentFiles.sweep(folder);
  }
}
