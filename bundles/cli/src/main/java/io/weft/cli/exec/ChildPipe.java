package io.weft.cli.exec;

import io.weft.cli.shell.UnixFlavor;
import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;

/**
 * This process's end of a pipe or a pseudo-terminal. One platform thread reads or writes, and any
 * other can close it, which ends a blocked call.
 */
final class ChildPipe implements ByteChannel {
  private static final int F_SETPIPE_SZ = 1031;
  private static final int BULK_PIPE_BYTES = 1 << 20;

  /** More than a terminal holds, so that only a background process's output is cut off. */
  private static final int LAST_BYTES = 256 << 10;

  private final int fd;

  /** Closing its write end wakes {@code poll}. */
  private final SystemCalls.PipeEnds wakeup;

  /** Held while {@link #fd} is in use, so that its number cannot be reused meanwhile. */
  private final ReentrantLock inUse = new ReentrantLock();

  private final AtomicBoolean woken = new AtomicBoolean();
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile boolean enlarge;
  private long readSinceWoken;

  private ChildPipe(int fd, SystemCalls.PipeEnds wakeup) {
    this.fd = fd;
    this.wakeup = wakeup;
  }

  /** Takes over a descriptor, and closes it on failure too. */
  static ChildPipe of(int fd) throws IOException {
    try {
      SystemCalls.makeNonBlocking(fd);
      return new ChildPipe(fd, SystemCalls.pipe());
    } catch (IOException e) {
      SystemCalls.close(fd);
      throw e;
    }
  }

  /** Waits for at least one byte. */
  @Override
  public int read(ByteBuffer dst) throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      long address = dst.isDirect() ? address(dst) : memory.allocate(dst.remaining());
      int count = transfer(Libc.POLLIN, address, dst.remaining());
      if (count == 0) {
        return -1;
      }
      if (dst.isDirect()) {
        dst.position(dst.position() + count);
      } else {
        dst.put(NativeMemory.view(address, count));
      }
      return count;
    }
  }

  /** Writes all of {@code src}. */
  @Override
  public int write(ByteBuffer src) throws IOException {
    int length = src.remaining();
    try (NativeMemory memory = new NativeMemory()) {
      long address = src.isDirect() ? address(src) : memory.allocate(length);
      if (!src.isDirect()) {
        NativeMemory.view(address, length).put(src.duplicate());
      }
      for (int done = 0; done < length; ) {
        done += transfer(Libc.POLLOUT, address + done, length - done);
      }
    }
    src.position(src.limit());
    return length;
  }

  /** Makes reading end with what has been written so far, although a writer remains. */
  void endWhenDrained() {
    if (woken.compareAndSet(false, true)) {
      SystemCalls.close(wakeup.write());
    }
  }

  /** Asks for a larger buffer, with which a bulk stream needs fewer context switches. */
  void enlarge() {
    enlarge = !UnixFlavor.MAC;
  }

  @Override
  public boolean isOpen() {
    return !closed.get();
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      endWhenDrained();
      inUse.lock();
      try {
        SystemCalls.close(fd);
        SystemCalls.close(wakeup.read());
      } finally {
        inUse.unlock();
      }
    }
  }

  private static long address(ByteBuffer direct) {
    return MemorySegment.ofBuffer(direct).address();
  }

  /** Reads or writes once, and returns 0 only at the end of the input. */
  private int transfer(int direction, long address, int length) throws IOException {
    boolean reading = direction == Libc.POLLIN;
    String call = reading ? "read" : "write";
    inUse.lock();
    try {
      while (true) {
        // Read first: close() sets them in the other order, and must not pass for the end.
        boolean ending = woken.get();
        if (closed.get()) {
          throw new ClosedChannelException();
        }
        if (enlarge) {
          enlarge = false;
          SystemCalls.unchecked("fcntl", fd, F_SETPIPE_SZ, BULK_PIPE_BYTES);
        }
        if (readSinceWoken > LAST_BYTES) {
          return 0;
        }
        Function.Outcome outcome = SystemCalls.attempt(call, fd, address, length);
        if (outcome.value() >= 0) {
          readSinceWoken += reading && ending ? outcome.value() : 0;
          return (int) outcome.value();
        }
        boolean blocked = outcome.errno() == SystemCalls.EAGAIN;
        // On Linux a pseudo-terminal that nobody has open gives EIO.
        if (reading && (outcome.errno() == SystemCalls.EIO || (blocked && ending))) {
          return 0;
        }
        if (!blocked) {
          throw SystemCalls.failure(call, outcome.errno());
        }
        SystemCalls.poll(fd, direction, wakeup.read(), -1);
      }
    } finally {
      inUse.unlock();
    }
  }
}
