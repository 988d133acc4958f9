package io.weft.component.ucx;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * The function that UCX calls when a peer fails. It stores the status where its argument points.
 */
final class FailureHandler {
  private FailureHandler() {}

  /** Returns its address, which is good until {@code cleanup} is closed. */
  @SuppressWarnings({"restricted", "MustBeClosedChecker"})
  static long make(CleanupStack cleanup) {
    Arena arena = Arena.ofShared();
    cleanup.add(arena);
    try {
      var type = MethodType.methodType(void.class, long.class, long.class, byte.class);
      return Linker.nativeLinker()
          .upcallStub(
              MethodHandles.lookup().findStatic(FailureHandler.class, "failed", type),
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
