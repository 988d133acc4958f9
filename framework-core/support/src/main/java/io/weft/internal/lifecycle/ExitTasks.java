package io.weft.internal.lifecycle;

import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Clean-up tasks that run when the JVM exits, after the program's own shutdown hooks have ended.
 */
public final class ExitTasks {
  private static final List<Closeable> ACTIONS = new CopyOnWriteArrayList<>();
  private static volatile Deadline deadline = Deadline.NONE;
  private static volatile boolean tooLate;

  private ExitTasks() {}

  /**
   * Adds an action, whose failure is printed and makes the exit status 1.
   *
   * @return what removes it again
   */
  public static Closeable add(Closeable action) {
    ACTIONS.add(action);
    return () -> ACTIONS.remove(action);
  }

  /** Tells whether the JVM is exiting. */
  public static boolean hasBegun() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException exiting) {
      return true;
    }
  }

  /** Notes that Weft was first used by a shutdown hook, so that the actions will never run. */
  public static void markTooLate() {
    tooLate = true;
  }

  /** Tells whether the JVM may halt as soon as the caller's shutdown hook returns. */
  public static boolean isTooLate() {
    return tooLate;
  }

  /** Returns when to stop waiting for peers. It never comes unless a signal caused the exit. */
  public static Deadline deadline() {
    return deadline;
  }

  /** Runs the actions. The launcher's hook calls this. */
  public static void run(Deadline until) throws IOException {
    deadline = until;
    Resources.closeAll(ACTIONS);
  }
}
