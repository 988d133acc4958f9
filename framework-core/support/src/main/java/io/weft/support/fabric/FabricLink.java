package io.weft.support.fabric;

import io.weft.internal.buffer.BorrowingLink;
import io.weft.internal.poll.Spinner;
import io.weft.spi.Direction;
import io.weft.spi.Watch;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * The {@link io.weft.spi.Link} of one Weft connection, which runs each call under the lock of its
 * {@link FabricConnection}.
 */
record FabricLink(FabricConnection connection, Runnable onClose) implements BorrowingLink {
  /**
   * Waiting for a borrowed send costs up to a round trip, which takes about as long as copying this
   * much.
   */
  private static final int MIN_BORROWED_BYTES = 256 << 10;

  /** A run of smaller slots would be shorter than that. */
  private static final int MIN_SLOT_BYTES = 32 << 10;

  /** The kind of memory that another thread may free at any time. */
  private static final Class<?> SHARED_SCOPE = sharedScope();

  private static Class<?> sharedScope() {
    try (Arena arena = Arena.ofShared()) {
      return arena.scope().getClass();
    }
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    SlotStream stream = connection.enter();
    try {
      return stream.read(dst);
    } finally {
      connection.leave();
    }
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    SlotStream stream = connection.enter();
    try {
      return stream.write(src);
    } finally {
      connection.leave();
    }
  }

  @Override
  public int borrow(ByteBuffer src) throws IOException {
    // A thread that may not spin would sleep for each run, which costs more than the copy.
    if (src.remaining() < MIN_BORROWED_BYTES
        || connection.slots.slotBytes() < MIN_SLOT_BYTES
        || !Spinner.maySpinLong()) {
      return write(src);
    }
    SlotStream stream = connection.enter();
    try {
      // No room is the usual case, and costs no allocation this way.
      if (!stream.pollForRoom()) {
        return 0;
      }
      MemorySegment memory = MemorySegment.ofBuffer(src);
      return connection.endpoint.canSendFromAnyMemory() && staysReadable(memory)
          ? stream.borrow(src, memory.address())
          : stream.fill(src);
    } finally {
      connection.leave();
    }
  }

  /** The collector moves heap memory, and a mapped file can be truncated. */
  private static boolean staysReadable(MemorySegment memory) {
    return memory.isNative()
        && !memory.isMapped()
        && memory.scope().getClass() != SHARED_SCOPE
        && memory.scope().isAlive()
        && memory.isAccessibleBy(Thread.currentThread());
  }

  @Override
  public boolean isBorrowing() {
    return connection.isBorrowing();
  }

  @Override
  public void revoke() {
    connection.revoke();
  }

  @Override
  public boolean flush() throws IOException {
    SlotStream stream = connection.enter();
    try {
      return stream.flush();
    } finally {
      connection.leave();
    }
  }

  @Override
  public void closeWrite() throws IOException {
    connection.enter().end();
    connection.leave();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) throws IOException {
    return connection.ready(direction, watch);
  }

  @Override
  public boolean linger() throws IOException {
    return confirmed();
  }

  @Override
  public boolean confirmed() throws IOException {
    SlotStream stream = connection.enter();
    try {
      return stream.confirmed();
    } finally {
      connection.leave();
    }
  }

  @Override
  public void close() {
    onClose.run();
  }
}
