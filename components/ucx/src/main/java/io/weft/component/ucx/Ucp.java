package io.weft.component.ucx;

import static io.weft.component.ucx.UcpHeader.UCS_ERR_LAST;
import static io.weft.component.ucx.UcpHeader.UCS_INPROGRESS;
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
import java.util.Objects;

/** Calls libucp. */
final class Ucp {
  private static final String SEND_SEGMENT = "UCX_TCP_TX_SEG_SIZE";
  private static final String RECEIVE_SEGMENT = "UCX_TCP_RX_SEG_SIZE";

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
          Variable.unlessSet(SEND_SEGMENT, segmentSize(RECEIVE_SEGMENT)),
          Variable.unlessSet(RECEIVE_SEGMENT, segmentSize(SEND_SEGMENT)),
          Variable.unlessSet("UCX_LOG_FILE", "stderr"),
          Variable.unlessSet("UCX_VFS_ENABLE", "no"),
          Variable.unlessSet("UCX_WARN_UNUSED_ENV_VARS", "no"));

  final Function progress = LIBRARY.function("ucp_worker_progress");
  final Function arm = LIBRARY.function("ucp_worker_arm");
  final Function send = LIBRARY.function("ucp_tag_send_nbx");
  final Function receive = LIBRARY.function("ucp_tag_msg_recv_nbx");
  final Function probe = LIBRARY.function("ucp_tag_probe_nb");
  final Function status = LIBRARY.function("ucp_request_check_status");
  final Function closeEndpoint = LIBRARY.function("ucp_ep_close_nbx");
  private final Function free = LIBRARY.function("ucp_request_free");
  private final Function describe = LIBRARY.function("ucs_status_string");

  Ucp() throws IOException {}

  /**
   * Returns room for a slot of the default ring with its header, since each segment costs a system
   * call. The two sizes must fit each other, so if the user has set one it serves for both.
   */
  private static String segmentSize(String otherVariable) {
    return Objects.requireNonNullElse(System.getenv(otherVariable), "260k");
  }

  /** Calls a function that reads UCX's variables or loads its modules, and returns a status. */
  void setUp(String name, long... arguments) throws IOException {
    check(name, (byte) LIBRARY.setUp(LIBRARY.function(name), arguments));
  }

  /** Calls a function that returns a status. */
  void run(String name, long... arguments) throws IOException {
    check(name, (byte) call(name, arguments));
  }

  /** Calls a function that returns a request or nothing. */
  long call(String name, long... arguments) throws IOException {
    return LIBRARY.function(name).attempt(arguments).value();
  }

  /** A status is one signed byte. */
  void check(String what, byte code) throws IOException {
    if (code < UCS_OK) {
      throw failure(what, code);
    }
  }

  IOException failure(String what, byte code) {
    return new IOException(what + ": " + NativeMemory.readString(describe.call(code)));
  }

  /** Checks a result that is a request, a null pointer or a status. */
  void checkRequest(String what, long result) throws IOException {
    if (!isRequest(result)) {
      check(what, (byte) result);
    }
  }

  static boolean isRequest(long result) {
    return result > 0 || result < UCS_ERR_LAST;
  }

  boolean inProgress(long request) {
    return (byte) status.call(request) == UCS_INPROGRESS;
  }

  void freeIfRequest(long result) {
    if (isRequest(result)) {
      free.call(result);
    }
  }

  /**
   * Returns {@link #failed} as the function that UCX calls when a peer fails. It is good until
   * {@code cleanup} is closed.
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

  /** Stores the status in a word, and sets the flag that the word after it points to. */
  static void failed(long word, long unusedEndpoint, byte status) {
    NativeMemory.writeWord(word, status);
    NativeMemory.writeWord(NativeMemory.readWord(word + Long.BYTES), 1);
  }
}
