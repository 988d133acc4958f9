package io.weft.cli.jvm;

/** The threads that run virtual threads. By default a burst of work starts one for each core. */
public final class CarrierThreads {
  private static final String PROPERTY = "jdk.virtualThreadScheduler.parallelism";
  private static final int MAX_CARRIERS = 4;

  private CarrierThreads() {}

  /** Limits those of this JVM, unless the user has. It must come before any virtual thread. */
  public static void limit() {
    System.getProperties().putIfAbsent(PROPERTY, count());
  }

  /** Returns the option that limits those of another JVM. */
  static String option() {
    return "-D" + PROPERTY + "=" + count();
  }

  private static String count() {
    return Integer.toString(Math.min(MAX_CARRIERS, Runtime.getRuntime().availableProcessors()));
  }
}
