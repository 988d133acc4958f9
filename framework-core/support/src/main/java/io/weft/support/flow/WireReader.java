package io.weft.support.flow;

import io.weft.Poller;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.EventLoop;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Reads the link of a {@link Wire} on a thread of its own. That thread stands by while others read,
 * which saves a thread switch and keeps the bytes in one core's cache: an event loop for as long as
 * it runs, or during bulk transfer the callers that are waiting for the bytes.
 */
final class WireReader {
  private static final int FIRST_READ_BYTES = 4 * 1024;
  private static final int BULK_READ_BYTES = 256 * 1024;
  private static final int HANDOVER_BYTES = 32 * 1024;

  /** An event loop reads on after a long read, so that it passes bulk data on in large writes. */
  private static final int READS_PER_TURN = 4;

  /** If the callers stop reading, the thread takes over after at most two of these periods. */
  private static final long STANDBY_NANOS = 4_000_000;

  /** The same for an event loop, which has promised not to stop. */
  private static final long LOOP_STANDBY_NANOS = 1_000_000_000;

  private final BlockingLink link;
  private final Wire.End end;
  private final WireWriter writer;
  private final Thread thread;
  private final ReentrantLock lock = new ReentrantLock();
  private volatile @Nullable EventLoop loop;
  private volatile boolean callerWaiting;
  private volatile boolean onStandby;
  private volatile boolean otherHasRead;

  // Guarded by lock.
  private ByteBuffer in = ByteBuffer.allocate(FIRST_READ_BYTES);
  private @Nullable IOException othersFailure;

  WireReader(String name, BlockingLink link, Wire.End end, WireWriter writer) {
    this.link = link;
    this.end = end;
    this.writer = writer;
    this.thread = Thread.ofVirtual().name("weft-" + name + "-read").unstarted(this::run);
  }

  void start() {
    thread.start();
    var _ = link.released().thenRun(() -> LockSupport.unpark(thread));
  }

  private void run() {
    IOException failure = new IOException(Thread.currentThread().getName() + " failed");
    try {
      for (int count; (count = awaitBytes()) >= 0; ) {
        if (count >= HANDOVER_BYTES && callerWaiting) {
          standByForCallers();
        }
        EventLoop offered = loop;
        if (offered != null) {
          new LoopClient().standBy(offered);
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
      if (othersFailure != null) {
        throw othersFailure;
      }
      return handle(link.read(in, Deadline.NONE));
    } finally {
      lock.unlock();
    }
  }

  private void standByForCallers() {
    callerWaiting = false;
    onStandby = true;
    for (otherHasRead = true; otherHasRead && onStandby && loop == null; ) {
      otherHasRead = false;
      LockSupport.parkNanos(this, STANDBY_NANOS);
    }
    onStandby = false;
  }

  /** See {@link Wire#receive}. */
  boolean readOnCaller() {
    if (!onStandby) {
      if (!callerWaiting) {
        callerWaiting = true;
      }
      return false;
    }
    if (!lock.tryLock()) {
      return false;
    }
    int count = readAndUnlock();
    otherHasRead = count > 0;
    if (count <= 0) {
      callerWaiting = true;
      onStandby = false;
      LockSupport.unpark(thread);
    }
    return count > 0;
  }

  /** Returns -1 at the end and after a failure, which the thread's next read then reports. */
  private int readAndUnlock() {
    try {
      return othersFailure == null ? handle(link.tryRead(in)) : -1;
    } catch (IOException e) {
      othersFailure = e;
      return -1;
    } catch (RuntimeException | OutOfMemoryError e) {
      othersFailure = new IOException(Text.reason(e), e);
      return -1;
    } finally {
      lock.unlock();
    }
  }

  private int handle(int count) throws IOException {
    if (count > 0) {
      boolean full = !in.hasRemaining() && in.capacity() < BULK_READ_BYTES;
      end.received(in.flip());
      in = full ? ByteBuffer.allocate(BULK_READ_BYTES) : in.clear();
      if (end.caughtUp()) {
        writer.send();
      }
    }
    return count;
  }

  /** Has the loop take over after the thread's next read, unless another loop has. */
  void offer(EventLoop candidate) {
    if (loop == null) {
      loop = candidate;
    }
  }

  /** One period in which an event loop serves the link. */
  private final class LoopClient implements EventLoop.Client {
    private volatile boolean over;

    /** Returns when the link or the loop has ended, or the loop has left input unread. */
    void standBy(EventLoop host) {
      Poller.Key key = host.register(link, this);
      writer.attach(host, key);
      try {
        while (!over && link.isOpen()) {
          otherHasRead = false;
          LockSupport.parkNanos(this, LOOP_STANDBY_NANOS);
          if (!otherHasRead && lock.tryLock() && readAndUnlock() != 0) {
            return;
          }
          writer.send();
        }
      } finally {
        key.cancel();
        loop = null;
        writer.detach();
      }
    }

    @Override
    public void ready(boolean readable, boolean writable) {
      if (writable) {
        writer.linkHasRoom();
      }
      int count = readable ? HANDOVER_BYTES : 0;
      for (int i = 0; i < READS_PER_TURN && count >= HANDOVER_BYTES && lock.tryLock(); i++) {
        otherHasRead = true;
        count = readAndUnlock();
      }
      if (count < 0) {
        cancelled();
      }
    }

    @Override
    public void cancelled() {
      over = true;
      LockSupport.unpark(thread);
    }
  }
}
