package io.weft.component.unix;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.weft.internal.ffi.Libc;
import io.weft.spi.Direction;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.net.SocketException;
import java.nio.ByteBuffer;

/**
 * Non-blocking {@code send}, {@code recv} and {@code poll} on one socket. jnr's own calls would
 * copy the whole buffer each time, and can hold a virtual thread's carrier. It is not thread-safe.
 */
final class SocketCalls {
  /** The other end has closed, and all that it sent has been read. */
  static final int CLOSED = -1;

  /** The collector waits for a call, since it may point into the heap. */
  private static final int MAX_BYTES_PER_CALL = 256 * 1024;

  private static final MethodHandle TRANSFER = handle();
  private static final MemorySegment RECV = Libc.function("recv").entry();
  private static final MemorySegment SEND = Libc.function("send").entry();

  private static final Function POLL = Libc.function("poll");

  private final int fd;
  private final MemorySegment pollfd = Arena.ofAuto().allocate(Libc.POLLFD.bytes(), Integer.BYTES);
  private final MemorySegment errno = Arena.ofAuto().allocate(Linker.Option.captureStateLayout());

  SocketCalls(int fd) {
    this.fd = fd;
  }

  /** Returns how many bytes came, which may be none, or {@link #CLOSED}. */
  int receive(ByteBuffer dst) throws IOException {
    return transfer(RECV, dst, Libc.MSG_DONTWAIT);
  }

  /** Returns how many bytes went, which may be none. */
  int send(ByteBuffer src) throws IOException {
    int count = transfer(SEND, src, Libc.MSG_DONTWAIT | Libc.MSG_NOSIGNAL);
    if (count == CLOSED) {
      throw new SocketException("the other end has closed the Unix socket");
    }
    return count;
  }

  /** Returns whether a call in that direction would make progress or fail. */
  boolean ready(Direction direction) {
    Libc.POLLFD_FD.set(pollfd.address(), fd);
    Libc.POLLFD_EVENTS.set(
        pollfd.address(), direction == Direction.READ ? Libc.POLLIN : Libc.POLLOUT);
    try {
      return (int) POLL.call(pollfd.address(), 1, 0) != 0;
    } finally {
      Reference.reachabilityFence(pollfd);
    }
  }

  private int transfer(MemorySegment function, ByteBuffer buffer, int flags) throws IOException {
    long length = Math.min(buffer.remaining(), MAX_BYTES_PER_CALL);
    long count;
    try {
      MemorySegment bytes = MemorySegment.ofBuffer(buffer);
      count = (long) TRANSFER.invokeExact(function, errno, fd, bytes, length, flags);
    } catch (Throwable e) {
      throw new IOException("a call on a Unix socket failed: " + e, e);
    }
    if (count > 0) {
      buffer.position(buffer.position() + (int) count);
      return (int) count;
    }
    int error = count == 0 ? Libc.EPIPE : errno.get(JAVA_INT, 0);
    return switch (error) {
      case Libc.EAGAIN -> 0;
      case Libc.EPIPE, Libc.ECONNRESET -> CLOSED;
      default -> throw new SocketException("the Unix socket failed: " + Libc.describe(error));
    };
  }

  @SuppressWarnings("restricted")
  private static MethodHandle handle() {
    return Linker.nativeLinker()
        .downcallHandle(
            FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT),
            Linker.Option.captureCallState("errno"),
            Linker.Option.critical(true));
  }
}
