package io.weft.component.ofi;

import io.weft.internal.fabric.RdmaAdapters;
import io.weft.internal.ffi.Libc;
import java.io.File;

/** What libfabric's {@code cxi} provider needs to be told, and what it pins. */
final class Slingshot {
  /** Holds early messages, and the eager part of large ones. The provider's default is 12 MiB. */
  static final String OVERFLOW_BYTES = "FI_CXI_OFLOW_BUF_SIZE";

  /** The same, for when it matches tags in software. */
  static final String REQUEST_BYTES = "FI_CXI_REQ_BUF_SIZE";

  /** Weft posts receives before it gives credit, so little ever arrives early. */
  static final long BUFFER_BYTES = 1 << 20;

  private static final int SYS_USERFAULTFD =
      "amd64".equals(System.getProperty("os.arch")) ? 323 : 282;
  private static final int UFFD_USER_MODE_ONLY = 1;

  private Slingshot() {}

  /**
   * Returns the value for {@code FI_MR_CACHE_MONITOR}. Other providers take a registration with
   * each message, and need no cache. This one ignores it, and would pin and unpin each message. Its
   * domain does not open with a monitor that cannot start, and {@code memhooks}, often the default,
   * rewrites {@code mmap} under running threads.
   */
  static String cacheMonitor() {
    if (RdmaAdapters.slingshot().isEmpty()) {
      return "disabled";
    }
    int fd =
        (int) Libc.function("syscall").call(SYS_USERFAULTFD, Libc.O_CLOEXEC | UFFD_USER_MODE_ONLY);
    if (fd >= 0) {
      Libc.function("close").call(fd);
      return "userfaultfd";
    }
    return new File("/dev/kdreg2").canWrite() ? "kdreg2" : "disabled";
  }

  /** Returns the size of the buffers that each endpoint posts as it is enabled. */
  static long pinnedBytes() {
    long overflow =
        number(OVERFLOW_BYTES, BUFFER_BYTES)
            * number("FI_CXI_OFLOW_BUF_MIN_POSTED", number("FI_CXI_OFLOW_BUF_COUNT", 3));
    long requests = number(REQUEST_BYTES, BUFFER_BYTES) * number("FI_CXI_REQ_BUF_MIN_POSTED", 6);
    String matching = System.getenv().getOrDefault("FI_CXI_RX_MATCH_MODE", "hardware");
    return overflow + (matching.equalsIgnoreCase("hardware") ? 0 : requests);
  }

  private static long number(String variable, long otherwise) {
    try {
      return Long.decode(System.getenv().getOrDefault(variable, ""));
    } catch (NumberFormatException notSet) {
      return otherwise;
    }
  }
}
