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
 * The idle segments that are shared with one peer. A connection that reuses one needs no system
 * call. The side that created a segment offers it again once both sides have kept it.
 */
final class SegmentPool implements Closeable {
  /** Enough for a few connections at a time, at 2 MiB for each side that makes them. */
  private static final int MAX_IDLE = 4;

  private static final int MAX_KEPT_RING_BYTES = 1 << 20;

  final Path folder;

  // Guarded by this.
  private final List<Segment> own = new ArrayList<>();
  private final List<Segment> peers = new ArrayList<>();
  private @Nullable String whyUnshareable;
  private boolean closed;

  SegmentPool(Path folder) {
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

  /** Returns a segment that this side made and both sides have kept, if there is one. */
  synchronized @Nullable Segment takeOwn(int ringBytes) {
    return take(
        own, segment -> segment.ringBytes == ringBytes && segment.peerState() == Segment.KEPT);
  }

  synchronized Segment takePeers(String name, int ringBytes) throws ProtocolException {
    Segment found =
        take(peers, segment -> segment.ringBytes == ringBytes && segment.name.equals(name));
    if (found == null) {
      throw new ProtocolException("the segment that was offered again is gone");
    }
    return found;
  }

  private static @Nullable Segment take(List<Segment> idle, Predicate<Segment> wanted) {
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
        reusable
            && !closed
            && idle.size() < MAX_IDLE
            && segment.ringBytes <= MAX_KEPT_RING_BYTES
            && segment.peerState() != Segment.DROPPED;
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
    SegmentFiles.sweep(folder);
  }
}
