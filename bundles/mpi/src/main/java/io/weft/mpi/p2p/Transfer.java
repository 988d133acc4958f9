package io.weft.mpi.p2p;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.progress.ProgressEngine;
import io.weft.mpi.progress.ProgressTask;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One send or receive. Its memory belongs to the engine until it is done. Read its results under
 * the engine's lock, or after a wait for it.
 */
public final class Transfer implements ProgressTask {
  /** The wildcard for a source or a tag. */
  static final int ANY = -1;

  final IntrusiveList.Entry<Transfer> posted = new IntrusiveList.Entry<>(this);
  final MpiFrame frame = new MpiFrame(this);

  private final ProgressEngine progress;
  private final FreeList<Transfer> pool;

  /** The processes that its channel reaches. */
  @Nullable List<? extends MessagePeer> group;

  /** Null for a receive from any source, until it has matched. */
  @Nullable MessagePeer peer;

  MemorySegment memory = Buffers.NOTHING;
  long at;

  /** A receive's room, or -1 if it allocates what it needs. */
  long capacity;

  long bytes;
  long moved;
  int source;
  int tag;

  private boolean done;
  private boolean cancelled;
  private @Nullable Fault failure;

  Transfer(ProgressEngine progress, FreeList<Transfer> pool) {
    this.progress = progress;
    this.pool = pool;
  }

  boolean matches(int messageSource, int messageTag) {
    return (source == messageSource || source == ANY) && (tag == messageTag || tag == ANY);
  }

  /** Binds a receive to a message. One that is too long fills it, and fails it. */
  void match(MessagePeer sender, int messageSource, int messageTag, long length) {
    peer = sender;
    source = messageSource;
    tag = messageTag;
    if (capacity < 0) {
      capacity = length <= Buffers.MAX_PACKED_BYTES ? length : 0;
      memory = Buffers.allocate(capacity);
    }
    bytes = Math.min(length, capacity);
    if (length > capacity) {
      failure =
          new Fault(
              ErrorClass.TRUNCATE,
              "the message from rank %s with tag %s has %s bytes, but the receive has room for %s"
                  .formatted(source, tag, length, capacity));
    }
  }

  void finish() {
    done = true;
    progress.signalEvent();
  }

  void fail(Fault fault) {
    failure = fault;
    bytes = 0;
    finish();
  }

  void finishCancelled() {
    cancelled = true;
    bytes = 0;
    finish();
  }

  @Override
  public boolean advance() {
    return done;
  }

  /** Tells whether it has finished, failed or been cancelled. */
  public boolean isDone() {
    return done;
  }

  /** Tells whether it is a send that waits for no receive. */
  public boolean isEager() {
    return frame.kind == MpiFrame.EAGER;
  }

  /** Tells whether {@link #cancel} came in time. */
  public boolean isCancelled() {
    return cancelled;
  }

  /** Returns why it failed, once it is done. */
  public @Nullable Fault failure() {
    return failure;
  }

  /** Returns the sender's rank. */
  public int source() {
    return source;
  }

  /** Returns the message's tag. */
  public int tag() {
    return tag;
  }

  /** Returns how many bytes were received. */
  public long bytes() {
    return bytes;
  }

  /** Returns the message that a receive of unknown length got. */
  public byte[] data() {
    return (byte[]) memory.heapBase().orElseThrow();
  }

  /** Cancels it, unless it has matched, or was sent eagerly. It still has to be waited for. */
  public void cancel() {
    progress.lock();
    try {
      if (posted.unlink()) {
        finishCancelled();
      } else if (!done && peer != null && frame.kind == MpiFrame.OFFER) {
        peer.withdraw(this);
      }
    } finally {
      progress.unlock();
    }
  }

  /** Lets the engine reuse this object, if it is done. To call it is optional. */
  public void release() {
    progress.lock();
    try {
      if (done) {
        done = false;
        cancelled = false;
        failure = null;
        group = null;
        peer = null;
        memory = Buffers.NOTHING;
        moved = 0;
        frame.kind = 0;
        pool.put(this);
      }
    } finally {
      progress.unlock();
    }
  }
}
