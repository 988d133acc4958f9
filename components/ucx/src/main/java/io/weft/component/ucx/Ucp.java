package io.weft.component.ucx;

import static io.weft.component.ucx.UcpHeader.UCS_ERR_LAST;
import static io.weft.component.ucx.UcpHeader.UCS_OK;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.support.foreign.Function;
import io.weft.support.foreign.Library;
import io.weft.support.foreign.Variable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Calls libucp. */
final class Ucp {
  static final Library LIBRARY =
      new Library(
          "libucp.so.0",
          "libucx0",
          // It would take SIGSEGV, SIGBUS, SIGFPE, SIGILL and SIGHUP from the JVM.
          Variable.always("UCX_ERROR_SIGNALS", ""),
          Variable.always("UCX_DEBUG_SIGNO", "0"),
          // It would patch mmap under running threads, for a cache that Weft's rings do not need.
          Variable.unlessSet("UCX_MEM_EVENTS", "no"),
          // Else its shared memory is not used for endpoints that handle errors.
          Variable.unlessSet("UCX_MM_ERROR_HANDLING", "yes"),
          // By default each 8 KiB costs a system call.
          Variable.unlessSet("UCX_TCP_TX_SEG_SIZE", "64k"),
          Variable.unlessSet("UCX_LOG_FILE", "stderr"),
          Variable.unlessSet("UCX_VFS_ENABLE", "no"),
          Variable.unlessSet("UCX_WARN_UNUSED_ENV_VARS", "no"));

  final Function progress = LIBRARY.function("ucp_worker_progress");
  final Function arm = LIBRARY.function("ucp_worker_arm");
  final Function send = LIBRARY.function("ucp_tag_send_nbx");
  final Function receive = LIBRARY.function("ucp_tag_recv_nbx");
  final Function test = LIBRARY.function("ucp_tag_recv_request_test");
  final Function status = LIBRARY.function("ucp_request_check_status");
  final Function free = LIBRARY.function("ucp_request_free");
  private final Function describe = LIBRARY.function("ucs_status_string");

  Ucp() throws IOException {}

  /** Calls a function that returns a status. */
  void run(String name, long... arguments) throws IOException {
    check(name, (byte) call(name, arguments));
  }

  /** Calls a function that returns a request or nothing. */
  long call(String name, long... arguments) throws IOException {
    return LIBRARY.setUp(LIBRARY.function(name), arguments);
  }

  /** A status is one signed byte. */
  void check(String what, byte code) throws IOException {
    if (code < UCS_OK) {
      throw new IOException(what + ": " + NativeMemory.readString(describe.call(code)));
    }
  }

  /** Checks a result that is a request, a null pointer or a status. */
  long checkRequest(String what, long result) throws IOException {
    if (result < 0 && result >= UCS_ERR_LAST) {
      check(what, (byte) result);
    }
    return result;
  }

  /**
   * Returns the function that UCX calls when a peer fails, which stores the status where its
   * argument points. It is good until {@code cleanup} is closed.
   */
  @SuppressWarnings({"restricted", "MustBeClosedChecker"})
  static long newFailureHandler(CleanupStack cleanup) {
    Arena arena = Arena.ofShared();
    cleanup.add(arena);
    try {
      var type = MethodType.methodType(void.class, long.class, long.class, byte.class);
      return Linker.nativeLinker()
          .upcallStub(
              MethodHandles.lookup().findStatic(Ucp.class, "failed", type),
              FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_BYTE),
              arena)
          .address();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("failed() is missing", e);
    }
  }

  static void failed(long word, long unusedEndpoint, byte status) {
    NativeMemory.writeWord(word, status);
  }
}
