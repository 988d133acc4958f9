package io.weft.component.ofi;

import static io.weft.component.ofi.FabricHeader.FID_OPS_TABLE;
import static io.weft.component.ofi.FabricHeader.FI_EAGAIN;
import static io.weft.component.ofi.FabricHeader.FI_ENOMEM;

import io.weft.internal.fabric.FabricErrors;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.ffi.StructField;
import io.weft.internal.lifecycle.CleanupStack;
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
          Variable.unlessSet("FI_MR_CACHE_MONITOR", Slingshot.cacheMonitor()),
          Variable.unlessSet(Slingshot.OVERFLOW_BYTES, "" + Slingshot.BUFFER_BYTES),
          Variable.unlessSet(Slingshot.REQUEST_BYTES, "" + Slingshot.BUFFER_BYTES),
          // Spares a slot a rendezvous. Releases that read it do so only for TCP.
          Variable.unlessSet("FI_OFI_RXM_EAGER_LIMIT", "262144"),
          // An endpoint has at most 64 connections. For its default of 1,024, rxm asks verbs for a
          // longer completion queue than some adapters have.
          Variable.unlessSet("FI_UNIVERSE_SIZE", "64"),
          // Closing a connection frees its receive queue, to which rxm may then still post, and
          // crash.
          // A shared queue outlives the connections. Its default of 4,096 buffers would pin 64 MB.
          Variable.unlessSet("FI_OFI_RXM_USE_SRX", "1"),
          Variable.unlessSet("FI_OFI_RXM_MSG_RX_SIZE", "512"),
          // EFA would use the shm provider within a host, and then has no descriptor to wait on.
          // That provider can hang when a peer is killed, and from 2.5 crash with two endpoints.
          Variable.always("FI_EFA_ENABLE_SHM_TRANSFER", "0"));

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

  /** Returns whether a send or receive has started, and false if there is no room for it yet. */
  static boolean accepted(long status) throws IOException {
    if (status != -FI_EAGAIN) {
      check("the peer is lost", status);
    }
    return status == 0;
  }

  /** Returns a copy of an {@code fi_info}, or an empty one for 0. */
  static long copyInfo(long info, CleanupStack owner) throws IOException {
    Function free = LIBRARY.function("fi_freeinfo");
    long copy = call(LIBRARY.function("fi_dupinfo"), info);
    check("fi_dupinfo", copy == 0 ? -FI_ENOMEM : 0);
    owner.add(() -> free.call(copy));
    return copy;
  }

  static String describe(long error) throws IOException {
    return NativeMemory.readString(LIBRARY.function("fi_strerror").call(error));
  }

  /** Returns one of the functions that every object has. */
  static Function method(StructField member, long object) {
    return member.function(FID_OPS_TABLE.get(object));
  }
}
