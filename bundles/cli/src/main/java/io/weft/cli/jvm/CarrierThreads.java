package io.weft.cli.jvm;

/** Limits the carrier threads of virtual threads. By default a JVM may start one per core. */
public final class CarrierThreads {
  private static final String PROPERTY = "jdk.virtualThreadScheduler.parallelism";
  private static final int MAX_CARRIERS = 4;

  private CarrierThreads() {}

  /** Sets this JVM's limit, unless the user has. Call it before any virtual thread starts. */
  public static void limit() {
    System.getProperties().putIfAbsent(PROPERTY, count());
  }

  /** Returns the option that sets the same limit in another JVM. */
  static String option() {
    return "-D" + PROPERTY + "=" + count();
  }

  private static String count() {
    return Integer.toString(Math.min(MAX_CARRIERS, Runtime.getRuntime().availableProcessors()));
  }
}
