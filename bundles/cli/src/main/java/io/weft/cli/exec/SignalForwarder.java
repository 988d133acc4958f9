package io.weft.cli.exec;

import io.weft.cli.shell.PosixSignal;
import io.weft.internal.lifecycle.CleanupStack;
import java.io.Closeable;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Passes this process's signals on to a program, once each.
 *
 * <p>The program stays in this process group, so that it keeps the terminal. A signal for the whole
 * group, such as Ctrl-C, therefore reaches it directly, and a second SIGINT would make mpirun skip
 * its clean-up. Java cannot tell who sent a signal, so an idle {@code cat} in the same group serves
 * as a probe: if that has died, the signal went to the group.
 */
public final class SignalForwarder implements Closeable {
  private static final List<PosixSignal> FORWARDED =
      List.of(
          PosixSignal.HUP, PosixSignal.INT, PosixSignal.TERM, PosixSignal.USR1, PosixSignal.USR2);

  private static final long SIG_IGN = 1;

  private final CleanupStack handlers = new CleanupStack();

  // Guarded by this.
  private @Nullable ChildProcess program;
  private @Nullable Process probe;

  /** Starts the program. A signal that comes meanwhile waits for it. */
  public synchronized ChildProcess start(ChildProcess.Builder builder) throws IOException {
    for (PosixSignal signal : FORWARDED) {
      handlers.add(signal.handle(() -> forward(signal)));
    }
    ChildProcess started = builder.start();
    program = started;
    // The JVM reserves SIGQUIT, and would answer Ctrl-\ with a thread dump.
    SystemCalls.unchecked("signal", PosixSignal.QUIT.number(), SIG_IGN);
    probe = startProbe();
    return started;
  }

  private synchronized void forward(PosixSignal signal) {
    if (program == null) {
      return;
    }
    boolean toGroup = probe != null && !answers(probe);
    if (!toGroup || processGroup(program.pid()) != processGroup(0)) {
      program.signal(signal);
    }
    if (toGroup) {
      probe = startProbe();
    }
  }

  private static @Nullable Process startProbe() {
    try {
      return new ProcessBuilder("cat").redirectError(Redirect.DISCARD).start();
    } catch (IOException e) {
      // Without it every signal is forwarded.
      return null;
    }
  }

  /** A process with a fatal signal pending never answers, however late it is scheduled. */
  private static boolean answers(Process probe) {
    try {
      probe.getOutputStream().write(0);
      probe.getOutputStream().flush();
      return probe.getInputStream().read() >= 0;
    } catch (IOException dead) {
      return false;
    }
  }

  private static long processGroup(long pid) {
    return SystemCalls.unchecked("getpgid", pid);
  }

  /** Makes signals end this process again. */
  @Override
  public synchronized void close() {
    handlers.close();
    program = null;
    if (probe != null) {
      probe.destroyForcibly().onExit().join();
    }
  }
}
