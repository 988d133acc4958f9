package io.weft.mpi.engine;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One send or receive. Its memory belongs to the engine until it is done. Read its results under
 * the engine's lock, or after a wait for it.
 */
public final class Transfer implements Task {
  final Chain.Link<Transfer> posted = new Chain.Link<>(this);
  final Frame frame = new Frame(this);

  private final Engine engine;

  @Nullable Channel channel;

  /** Null for a receive from any source, until it has matched. */
  @Nullable Peer peer;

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

  Transfer(Engine engine) {
    this.engine = engine;
  }

  boolean matches(int messageSource, int messageTag) {
    return (source == messageSource || source == Channel.ANY)
        && (tag == messageTag || tag == Channel.ANY);
  }

  /** Binds a receive to a message. One that is too long fills it, and fails it. */
  void match(Peer sender, int messageSource, int messageTag, long length) {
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
              "the message from rank %d with tag %d has %d bytes, but the receive has room for %d"
                  .formatted(source, tag, length, capacity));
    }
  }

  void finish() {
    done = true;
    engine.progress.happened();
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
    return frame.kind == Frame.EAGER;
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

  /** Returns the message that {@link Channel#receiveWhole} got. */
  public byte[] data() {
    return (byte[]) memory.heapBase().orElseThrow();
  }

  /** Takes it back, unless it has matched, or was sent eagerly. It still has to be waited for. */
  public void cancel() {
    engine.lock();
    try {
      if (posted.leave()) {
        finishCancelled();
      } else if (!done && peer != null && frame.kind == Frame.OFFER) {
        peer.withdraw(this);
      }
    } finally {
      engine.unlock();
    }
  }

  /** Lets the engine reuse this object, if it is done. To call it is optional. */
  public void release() {
    engine.lock();
    try {
      if (done) {
        done = false;
        cancelled = false;
        failure = null;
        channel = null;
        peer = null;
        memory = Buffers.NOTHING;
        moved = 0;
        frame.kind = 0;
        engine.stock.put(this);
      }
    } finally {
      engine.unlock();
    }
  }
}
