package io.weft.component.ofi;

import static io.weft.component.ofi.FabricHeader.FID_OPS_TABLE;
import static io.weft.component.ofi.FabricHeader.FI_ENOMEM;

import io.weft.internal.fabric.FabricErrors;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.ffi.StructField;
import io.weft.support.foreign.Function;
import io.weft.support.foreign.Library;
import io.weft.support.foreign.Variable;
import java.io.IOException;

/** Calls libfabric. Most of its functions are inline, and call through a table in their object. */
final class Libfabric {
  static final Library LIBRARY =
      new Library(
          "libfabric.so.1",
          "libfabric1",
          // Intel's PSM library would take SIGSEGV, SIGTERM and others from the JVM as it is
          // loaded.
          Variable.always("IPATH_NO_BACKTRACE", "1"),
          // It would patch mmap under running threads, for a cache that Weft's rings do not need.
          Variable.unlessSet("FI_MR_CACHE_MONITOR", "disabled"),
          // Within a host, EFA would use the shm provider, which can hang when the peer is killed.
          Variable.unlessSet("FI_EFA_ENABLE_SHM_TRANSFER", "0"));

  private Libfabric() {}

  /** Calls a function that returns a status. A provider may set signal handlers in any of them. */
  static void run(String name, Function function, long... arguments) throws IOException {
    int status = (int) call(function, arguments);
    check(name, status);
  }

  static long call(Function function, long... arguments) {
    return LIBRARY.setUp(function, arguments);
  }

  static void check(String name, long status) throws IOException {
    if (status < 0) {
      String cause = name + ": " + describe(-status);
      throw status == -FI_ENOMEM ? FabricErrors.cannotPin(cause) : new IOException(cause);
    }
  }

  static String describe(long error) throws IOException {
    return NativeMemory.readString(LIBRARY.function("fi_strerror").call(error));
  }

  /** Returns one of the functions that every object has. */
  static Function method(StructField member, long object) {
    return member.function(FID_OPS_TABLE.get(object));
  }
}
