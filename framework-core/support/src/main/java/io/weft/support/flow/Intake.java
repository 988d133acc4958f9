package io.weft.support.flow;

import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Reads a {@link Wire}. A thread of its own does so all the time, but under bulk it gives way to
 * callers that are waiting for the bytes anyway, so that these stay in one core's cache.
 */
final class Intake {
  private static final int FIRST_READ_BYTES = 4 * 1024;
  private static final int BULK_READ_BYTES = 256 * 1024;
  private static final int BYTES_TO_GIVE_WAY = 32 * 1024;

  /** Callers that turn to other work leave the link unread for at most two of these. */
  private static final long NAP_NANOS = 4_000_000;

  private final BlockingLink link;
  private final Wire.End end;
  private final Runnable reply;
  private final Thread thread;
  private final ReentrantLock lock = new ReentrantLock();
  private volatile boolean wanted;
  private volatile boolean napping;
  private volatile boolean helped;

  // Guarded by lock.
  private final Frames frames = new Frames();
  private ByteBuffer in = ByteBuffer.allocate(FIRST_READ_BYTES);
  private @Nullable IOException callersFailure;

  Intake(String name, BlockingLink link, Wire.End end, Runnable reply) {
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
        if (count >= BYTES_TO_GIVE_WAY && wanted) {
          giveWay();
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

  private void giveWay() {
    wanted = false;
    napping = true;
    do {
      helped = false;
      LockSupport.parkNanos(this, NAP_NANOS);
    } while (helped && napping);
    napping = false;
  }

  /** See {@link Wire#receive}. */
  boolean help() {
    if (!napping) {
      wanted = true;
      return false;
    }
    if (!lock.tryLock()) {
      return false;
    }
    int count = 0;
    try {
      count = callersFailure == null && napping ? handle(link.tryRead(in)) : 0;
    } catch (IOException e) {
      callersFailure = e;
    } finally {
      lock.unlock();
    }
    helped = count > 0;
    if (count <= 0) {
      wanted = true;
      napping = false;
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
