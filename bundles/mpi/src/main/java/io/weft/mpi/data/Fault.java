package io.weft.mpi.data;

import org.jspecify.annotations.Nullable;

/**
 * An MPI error inside the library. The public call that catches it gives it to an error handler.
 */
public final class Fault extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ErrorClass errorClass;

  /** Makes an error whose message names the cause. */
  public Fault(ErrorClass errorClass, String message) {
    this(errorClass, message, null);
  }

  /** Makes an error that another one caused. */
  public Fault(ErrorClass errorClass, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.errorClass = errorClass;
  }

  /** Returns an argument, which must not be null. */
  public static <T> T checkArray(@Nullable T array, String what) {
    if (array == null) {
      throw new Fault(ErrorClass.ARG, "the array of " + what + " is null");
    }
    return array;
  }

  public ErrorClass errorClass() {
    return errorClass;
  }
}
