package io.weft.component.unix;

import io.weft.internal.ffi.NativeStruct;
import io.weft.internal.ffi.StructField;

/** What this driver uses of the system's headers. */
final class UnixHeader {
  static final int MSG_DONTWAIT = 0x40;
  static final int MSG_NOSIGNAL = 0x4000;
  static final int POLLOUT = 4;
  static final int EPIPE = 32;
  static final int ECONNRESET = 104;
  static final int EPOLLIN = 0x001;
  static final int EPOLLOUT = 0x004;
  static final int EPOLLONESHOT = 1 << 30;
  static final int EPOLL_CTL_ADD = 1;
  static final int EPOLL_CTL_DEL = 2;
  static final int EPOLL_CTL_MOD = 3;
  static final int O_CLOEXEC = 0x80000;

  /** Only x86-64 packs it. */
  static final NativeStruct EVENT =
      new NativeStruct(
          "struct epoll_event", "amd64".equals(System.getProperty("os.arch")) ? 12 : 16);

  static final StructField EVENTS = EVENT.field("events", 0, 4);
  static final StructField EVENT_FD = EVENT.field("data.fd", EVENT.bytes() - 8, 4);

  private UnixHeader() {}
}
