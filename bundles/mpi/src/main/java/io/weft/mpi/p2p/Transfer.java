package io.weft.mpi.p2p;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.MessageData;
import io.weft.mpi.progress.ProgressEngine;
import io.weft.mpi.progress.ProgressTask;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One send or receive. Its memory belongs to the engine until it is done. Read its results under
 * the engine's lock, or after a wait for it.
 */
public final class Transfer implements ProgressTask {
  /** The wildcard for a source or a tag. */
  static final int ANY = -1;

  final MatchQueue.Item<Transfer> posted = new MatchQueue.Item<>(this);
  final MpiFrame frame = new MpiFrame(this);

  private final ProgressEngine progress;

  /** Null if it is shared, and never changes. */
  private final @Nullable FreeList<Transfer> pool;

  /** The processes that its channel reaches. */
  @Nullable List<? extends MessagePeer> group;

  /** Null for a receive from any source, until it has matched. */
  @Nullable MessagePeer peer;

  /** A receive has none, until it matches, if it allocates what it needs. */
  MessageData data = MessageData.EMPTY;

  boolean allocates;
  long bytes;
  long moved;
  int source;
  int tag;

  private boolean done;
  private boolean cancelled;
  private @Nullable Fault failure;
  private @Nullable Runnable waiter;

  Transfer(ProgressEngine progress, @Nullable FreeList<Transfer> pool) {
    this.progress = progress;
    this.pool = pool;
  }

  /** Returns an eager send that is done, and stays so. */
  static Transfer sent(ProgressEngine progress) {
    Transfer send = new Transfer(progress, null);
    send.frame.kind = MpiFrame.EAGER;
    send.done = true;
    return send;
  }

  /** Binds a receive to a message. One that is too long fills it, and fails it. */
  void match(MessagePeer sender, int messageSource, int messageTag, long length) {
    peer = sender;
    source = messageSource;
    tag = messageTag;
    if (allocates) {
      data = MessageData.allocate(length <= Buffers.MAX_PACKED_BYTES ? (int) length : 0);
    }
    long capacity = data.bytes();
    bytes = Math.min(length, capacity);
    if (length > capacity) {
      failure = truncated(length, capacity);
    }
  }

  private Fault truncated(long length, long capacity) {
    return new Fault(
        ErrorClass.TRUNCATE,
        "the message from rank %s with tag %s has %s bytes, but the receive has room for %s"
            .formatted(source, tag, length, capacity));
  }

  void finish() {
    done = true;
    progress.signalEvent();
    if (waiter != null) {
      waiter.run();
      waiter = null;
    }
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

  @Override
  public boolean suspend(Runnable resume) {
    waiter = resume;
    return true;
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
    return (byte[]) requireNonNull(data.buffer());
  }

  /** Cancels it, unless it has matched, or was sent eagerly. It still has to be waited for. */
  public void cancel() {
    progress.lock();
    try {
      if (posted.remove()) {
        finishCancelled();
      } else if (!done && peer != null && frame.kind == MpiFrame.OFFER) {
        peer.withdraw(this);
      }
    } finally {
      progress.unlock();
    }
  }

  /**
   * Lets the engine reuse this object, if it is done. To call it is optional. The caller holds the
   * engine's lock.
   */
  public void release() {
    if (done && pool != null) {
      done = false;
      cancelled = false;
      allocates = false;
      failure = null;
      group = null;
      peer = null;
      data = MessageData.EMPTY;
      moved = 0;
      frame.kind = 0;
      pool.put(this);
    }
  }
}
