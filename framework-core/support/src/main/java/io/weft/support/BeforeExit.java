package io.weft.support;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Work that needs the nodes of an exiting JVM. A shutdown hook cannot do it, since all hooks start
 * at once and Weft's own closes the nodes.
 */
public final class BeforeExit {
  private static final List<Runnable> ACTIONS = new CopyOnWriteArrayList<>();

  private BeforeExit() {}

  /** Adds an action for good. It must end by itself, and may run more than once. */
  public static void add(Runnable action) {
    ACTIONS.add(action);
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

  /** Runs the actions. The launcher's hook calls this. */
  public static void run() {
    ACTIONS.forEach(Runnable::run);
  }
}
