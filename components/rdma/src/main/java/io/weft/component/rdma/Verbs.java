package io.weft.component.rdma;

import io.weft.internal.fabric.FabricErrors;
import io.weft.internal.ffi.Libc;
import io.weft.support.foreign.Function;
import io.weft.support.foreign.Library;
import java.io.IOException;

/**
 * Calls libibverbs. Its functions give an {@code errno} as their result, or with a null pointer.
 */
final class Verbs {
  static final Library LIBRARY = new Library("libibverbs.so.1", "ibverbs-providers");

  private Verbs() {}

  static Function.Outcome attempt(String name, long... arguments) throws IOException {
    return LIBRARY.function(name).attempt(arguments);
  }

  /** Calls a function that returns a pointer. */
  static long make(String name, long... arguments) throws IOException {
    Function.Outcome outcome = attempt(name, arguments);
    if (outcome.value() == 0) {
      throw failure(name, outcome.errno());
    }
    return outcome.value();
  }

  /** Calls a function that returns a status. */
  static void run(String name, long... arguments) throws IOException {
    check(name, attempt(name, arguments).value());
  }

  static void check(String name, long status) throws IOException {
    if ((int) status != 0) {
      throw failure(name, Math.abs((int) status));
    }
  }

  /** Queues are pinned too, so the memlock limit may stop any call. */
  static IOException failure(String name, int errno) {
    String cause = name + ": " + Libc.describe(errno);
    return errno == Libc.ENOMEM || errno == Libc.EPERM || errno == Libc.EAGAIN
        ? FabricErrors.cannotPin(cause)
        : new IOException(cause);
  }
}
