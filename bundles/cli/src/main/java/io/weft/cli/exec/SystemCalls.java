package io.weft.cli.exec;

import io.weft.cli.shell.UnixFlavor;
import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.lang.foreign.Linker;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The calls of the C library on descriptors. Loading this class links them, which is slow. */
final class SystemCalls {
  static final int EINTR = 4;
  static final int EIO = 5;
  static final int EAGAIN = UnixFlavor.constant(11, 35);
  static final int O_RDWR = 2;

  private static final int F_SETFL = 4;
  private static final int O_NONBLOCK = UnixFlavor.constant(0x800, 0x4);
  private static final Map<String, Function> FUNCTIONS = new ConcurrentHashMap<>();

  /** The two descriptors of a pipe. */
  record PipeEnds(int read, int write) {}

  private SystemCalls() {}

  /** Returns whether this C library has the function. */
  static boolean has(String name) {
    return Linker.nativeLinker().defaultLookup().find(name).isPresent();
  }

  /** Calls a function, again if a signal interrupts it. */
  static Function.Outcome attempt(String name, long... arguments) {
    Function function = FUNCTIONS.computeIfAbsent(name, Libc::function);
    while (true) {
      Function.Outcome outcome = function.attempt(arguments);
      if ((int) outcome.value() != -1 || outcome.errno() != EINTR) {
        return outcome;
      }
    }
  }

  /** Calls a function that returns an {@code int}, whether or not that stands for a failure. */
  static int unchecked(String name, long... arguments) {
    return (int) attempt(name, arguments).value();
  }

  /** Calls a function that returns -1 and sets {@code errno} if it fails. */
  static int call(String name, long... arguments) throws IOException {
    Function.Outcome outcome = attempt(name, arguments);
    if ((int) outcome.value() == -1) {
      throw failure(name, outcome.errno());
    }
    return (int) outcome.value();
  }

  /**
   * Calls {@code ioctl} or {@code fcntl}. Apple's arm64 takes a variadic argument from the stack,
   * where the ninth goes, so it is passed in both places.
   */
  static void control(String name, int fd, int request, long argument) throws IOException {
    call(name, fd, Integer.toUnsignedLong(request), argument, 0, 0, 0, 0, 0, argument);
  }

  static IOException failure(String name, int errno) {
    return new IOException(name + ": " + Libc.describe(errno));
  }

  static PipeEnds pipe() throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      long ends = memory.word();
      call("pipe", ends);
      long both = NativeMemory.readWord(ends);
      return new PipeEnds((int) both, (int) (both >>> Integer.SIZE));
    }
  }

  static void makeNonBlocking(int fd) throws IOException {
    control("fcntl", fd, F_SETFL, O_NONBLOCK);
  }

  /**
   * Waits until {@code fd} is ready for those events, or {@code wakeup} is readable.
   *
   * @param wakeup a descriptor, or -1 for none
   * @param timeoutMillis -1 for no limit
   */
  static void poll(int fd, int events, int wakeup, int timeoutMillis) throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      long first = memory.allocate(2 * Libc.POLLFD.bytes());
      long second = first + Libc.POLLFD.bytes();
      Libc.POLLFD_FD.set(first, fd);
      Libc.POLLFD_EVENTS.set(first, events);
      Libc.POLLFD_FD.set(second, wakeup);
      Libc.POLLFD_EVENTS.set(second, Libc.POLLIN);
      call("poll", first, 2, timeoutMillis);
    }
  }

  /** It is never repeated, since the descriptor is released even if the call is interrupted. */
  static void close(int fd) {
    FUNCTIONS.computeIfAbsent("close", Libc::function).call(fd);
  }
}
