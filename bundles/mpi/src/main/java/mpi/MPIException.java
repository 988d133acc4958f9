package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import mpjdev.MPJDevException;
import org.jspecify.annotations.Nullable;

/** An error of an MPI call. It is unchecked, so that programs for either binding compile. */
public class MPIException extends MPJDevException {
  private static final long serialVersionUID = 1;

  private final int errorClass;

  MPIException(Fault fault) {
    super("MPI_ERR_" + fault.errorClass() + ": " + fault.getMessage(), fault.getCause());
    errorClass = fault.errorClass().code();
  }

  /** Makes an error of the class {@link MPI#ERR_OTHER}. */
  public MPIException(@Nullable String message) {
    super(message);
    errorClass = ErrorClass.OTHER.code();
  }

  public MPIException(Throwable cause) {
    super(cause);
    errorClass = ErrorClass.OTHER.code();
  }

  public MPIException() {
    this((String) null);
  }

  /** Returns the error's code, which is its class. */
  public int getErrorCode() {
    return errorClass;
  }

  /** Returns one of the {@code MPI.ERR_} numbers. */
  public int getErrorClass() {
    return errorClass;
  }
}
