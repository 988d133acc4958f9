package io.weft.support.flow;

import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Reads the link of a {@link Wire} on a thread of its own. During bulk transfer that thread stands
 * by, and callers that are waiting for the bytes read instead, which keeps the bytes in one core's
 * cache.
 */
final class WireReader {
  private static final int FIRST_READ_BYTES = 4 * 1024;
  private static final int BULK_READ_BYTES = 256 * 1024;
  private static final int HANDOVER_BYTES = 32 * 1024;

  /** If the callers stop reading, the thread takes over after at most two of these periods. */
  private static final long STANDBY_NANOS = 4_000_000;

  private final BlockingLink link;
  private final Wire.End end;
  private final Runnable reply;
  private final Thread thread;
  private final ReentrantLock lock = new ReentrantLock();
  private volatile boolean callerWaiting;
  private volatile boolean onStandby;
  private volatile boolean callerHasRead;

  // Guarded by lock.
  private final Frames frames = new Frames();
  private ByteBuffer in = ByteBuffer.allocate(FIRST_READ_BYTES);
  private @Nullable IOException callersFailure;

  WireReader(String name, BlockingLink link, Wire.End end, Runnable reply) {
    this.link = link;
    this.end = end;
    this.reply = reply;
    this.thread = Thread.ofVirtual().name("weft-" + name + "-read").unstarted(this::run);
  }

  void start() {
    thread.start();
  }

  private void run() {
    IOException failure = new IOException(Thread.currentThread().getName() + " failed");
    try {
      for (int count; (count = awaitBytes()) >= 0; ) {
        if (count >= HANDOVER_BYTES && callerWaiting) {
          standBy();
        }
      }
      failure = null;
    } catch (IOException e) {
      failure = e;
    } finally {
      end.ended(failure);
    }
  }

  private int awaitBytes() throws IOException {
    lock.lock();
    try {
      if (callersFailure != null) {
        throw callersFailure;
      }
      return handle(link.read(in, Deadline.NONE));
    } finally {
      lock.unlock();
    }
  }

  private void standBy() {
    callerWaiting = false;
    onStandby = true;
    do {
      callerHasRead = false;
      LockSupport.parkNanos(this, STANDBY_NANOS);
    } while (callerHasRead && onStandby);
    onStandby = false;
  }

  /** See {@link Wire#receive}. */
  boolean readOnCaller() {
    if (!onStandby) {
      callerWaiting = true;
      return false;
    }
    if (!lock.tryLock()) {
      return false;
    }
    int count = 0;
    try {
      count = callersFailure == null && onStandby ? handle(link.tryRead(in)) : 0;
    } catch (IOException e) {
      callersFailure = e;
    } finally {
      lock.unlock();
    }
    callerHasRead = count > 0;
    if (count <= 0) {
      callerWaiting = true;
      onStandby = false;
      LockSupport.unpark(thread);
    }
    return count > 0;
  }

  private int handle(int count) throws IOException {
    if (count > 0) {
      boolean full = !in.hasRemaining() && in.capacity() < BULK_READ_BYTES;
      frames.split(in.flip(), end);
      in = full ? ByteBuffer.allocate(BULK_READ_BYTES).put(in) : in.compact();
      if (end.caughtUp()) {
        reply.run();
      }
    }
    return count;
  }
}
