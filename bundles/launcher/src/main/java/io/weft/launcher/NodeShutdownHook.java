package io.weft.launcher;

import io.weft.internal.lifecycle.ExitTasks;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Weft's one shutdown hook. After the program's hooks it closes the nodes, then the frameworks. */
final class NodeShutdownHook extends LastShutdownHook {
  /** Whoever sends a signal wants the process gone, and its status is not 0 anyway. */
  private static final Duration TIMEOUT_AFTER_SIGNAL = Duration.ofSeconds(2);

  // Guarded by the class.
  private static final Set<FrameworkThread> FRAMEWORKS = new HashSet<>();
  private static @Nullable NodeShutdownHook installed;

  private NodeShutdownHook() {}

  static synchronized void add(FrameworkThread framework) {
    FRAMEWORKS.add(framework);
    try {
      if (installed == null) {
        NodeShutdownHook hook = new NodeShutdownHook();
        Runtime.getRuntime().addShutdownHook(hook);
        installed = hook;
      }
    } catch (IllegalStateException exiting) {
      ExitTasks.markTooLate();
    }
  }

  static synchronized void remove(FrameworkThread framework) {
    FRAMEWORKS.remove(framework);
    try {
      if (FRAMEWORKS.isEmpty() && installed != null) {
        Runtime.getRuntime().removeShutdownHook(installed);
        installed = null;
      }
    } catch (IllegalStateException exiting) {
      // The hook stays, for a framework that another hook may start.
    }
  }

  private static synchronized List<FrameworkThread> frameworks() {
    return List.copyOf(FRAMEWORKS);
  }

  @Override
  void runLast(boolean bySignal) {
    boolean failed = false;
    try {
      ExitTasks.run(bySignal ? Deadline.after(TIMEOUT_AFTER_SIGNAL) : Deadline.NONE);
    } catch (IOException e) {
      failed = true;
      // Not logged: the logging framework's own hook has closed its handlers by now.
      System.err.println("weft: " + Text.reason(e));
      for (Throwable another : e.getSuppressed()) {
        System.err.println("weft: " + Text.reason(another));
      }
    }
    frameworks().forEach(FrameworkThread::stopAndWait);
    if (failed && !bySignal) {
      System.out.flush();
      Runtime.getRuntime().halt(1); // A hook has no other way to set the status.
    }
  }
}
