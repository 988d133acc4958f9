package io.weft.mpi.p2p;

import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.spi.Quantities;
import java.util.Map;

/**
 * The engine's settings, from a rank's environment variables.
 *
 * @param window the bytes of unexpected messages that each sender may have here
 * @param nearEager the longest message that is sent eagerly within the site
 * @param farEager the same between sites, where an offer costs a slow round trip
 * @param progressThread whether a thread makes progress while the program makes no call
 */
public record EngineLimits(long window, long nearEager, long farEager, boolean progressThread) {
  /** The credit with which every sender starts, so the least window. */
  static final long INITIAL_CREDIT = 256 * 1024;

  /** The offers of one sender that may wait for a receive. Each is a pending request there. */
  static final int MAX_OFFERS = 1 << 20;

  /** The most ranks in a communicator. */
  public static final int MAX_RANKS = 1 << 20;

  private static final long MAX_EAGER = 128 << 20;

  /** Reads the settings of a job with that many ranks. */
  public static EngineLimits of(Map<String, String> environment, int ranks) {
    String progress = environment.getOrDefault("WEFT_MPI_PROGRESS", "caller");
    if (!progress.equals("caller") && !progress.equals("thread")) {
      throw new Fault(
          ErrorClass.ARG,
          "WEFT_MPI_PROGRESS is '" + Text.printable(progress) + "'; use caller or thread");
    }
    return new EngineLimits(
        Math.max(INITIAL_CREDIT, size(environment, "WEFT_MPI_UNEXPECTED", "64m", 1L << 40) / ranks),
        size(environment, "WEFT_MPI_EAGER", "128k", MAX_EAGER),
        size(environment, "WEFT_MPI_EAGER", "4m", MAX_EAGER),
        progress.equals("thread"));
  }

  private static long size(Map<String, String> environment, String name, String usual, long max) {
    long size;
    try {
      size = Quantities.size(environment.getOrDefault(name, usual));
    } catch (IllegalArgumentException e) {
      throw new Fault(ErrorClass.ARG, name + ": " + Text.reason(e), e);
    }
    if (size > max) {
      throw new Fault(ErrorClass.ARG, name + " is " + size + " bytes; the limit is " + max);
    }
    return size;
  }
}
