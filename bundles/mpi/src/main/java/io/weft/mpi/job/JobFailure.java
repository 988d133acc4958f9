package io.weft.mpi.job;

/**
 * Why a job ended early.
 *
 * @param status the exit status, from 1 to 255
 * @param message a sentence that names the ranks at fault
 */
public record JobFailure(int status, String message) {
  /** Brings the status into its range, as a shell would see it. */
  public JobFailure {
    status = Math.max(1, status & 0xff);
  }
}
