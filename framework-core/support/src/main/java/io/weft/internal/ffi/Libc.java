package io.weft.internal.ffi;

import io.weft.support.foreign.Function;
import java.io.IOException;
import java.lang.foreign.Linker;
import java.util.OptionalLong;

/** The functions and constants of the C library that several bindings need. */
public final class Libc {
  public static final int EPERM = 1;
  public static final int EAGAIN = 11;
  public static final int ENOMEM = 12;

  public static final int EPIPE = 32;
  public static final int ECONNRESET = 104;
  public static final int MSG_DONTWAIT = 0x40;
  public static final int MSG_NOSIGNAL = 0x4000;
  public static final int O_CLOEXEC = 0x80000;

  public static final int EPOLLIN = 0x001;
  public static final int EPOLLOUT = 0x004;
  public static final int EPOLLONESHOT = 1 << 30;
  public static final int EPOLL_CTL_ADD = 1;
  public static final int EPOLL_CTL_DEL = 2;
  public static final int EPOLL_CTL_MOD = 3;

  /** This struct is packed only on x86-64. */
  public static final NativeStruct EPOLL_EVENT =
      new NativeStruct(
          "struct epoll_event", "amd64".equals(System.getProperty("os.arch")) ? 12 : 16);

  public static final StructField EPOLL_EVENT_EVENTS = EPOLL_EVENT.field("events", 0, 4);
  public static final StructField EPOLL_EVENT_FD =
      EPOLL_EVENT.field("data.fd", EPOLL_EVENT.bytes() - 8, 4);

  public static final int POLLIN = 1;
  public static final int POLLOUT = 4;
  public static final NativeStruct POLLFD = new NativeStruct("struct pollfd", 8);
  public static final StructField POLLFD_FD = POLLFD.field("fd", 0, 4);
  public static final StructField POLLFD_EVENTS = POLLFD.field("events", 4, 2);

  static final int PROT_NONE = 0;
  static final int PROT_READ = 1;
  static final int PROT_WRITE = 2;
  static final int MADV_HUGEPAGE = 14;
  static final int MAP_PRIVATE = 0x02;
  static final int MAP_FIXED = 0x10;
  static final int MAP_ANONYMOUS = 0x20;
  static final int FIONBIO = 0x5421;
  static final int RLIMIT_MEMLOCK = 8;
  static final NativeStruct RLIMIT = new NativeStruct("struct rlimit", 16);
  static final StructField SOFT_LIMIT = RLIMIT.field("rlim_cur", 0, 8);

  static final Function CALLOC = function("calloc");
  static final Function FREE = function("free");

  private Libc() {}

  public static Function function(String name) {
    return new Function(Linker.nativeLinker().defaultLookup().findOrThrow(name));
  }

  /** Returns the text of an {@code errno}. */
  public static String describe(int errno) {
    return NativeMemory.readString(function("strerror").call(errno));
  }

  public static void makeNonBlocking(int fd) throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      long yes = memory.word();
      NativeMemory.writeWord(yes, -1);
      Function.Outcome outcome = function("ioctl").attempt(fd, FIONBIO, yes);
      if ((int) outcome.value() != 0) {
        throw new IOException("ioctl: " + describe(outcome.errno()));
      }
    }
  }

  /** Returns how many bytes this process may pin, or nothing if there is no limit. */
  public static OptionalLong memlockLimit() {
    try (NativeMemory memory = new NativeMemory()) {
      long limit = memory.allocate(RLIMIT);
      boolean known = (int) function("getrlimit").call(RLIMIT_MEMLOCK, limit) == 0;
      long bytes = SOFT_LIMIT.get(limit);
      return known && bytes >= 0 ? OptionalLong.of(bytes) : OptionalLong.empty();
    }
  }
}
