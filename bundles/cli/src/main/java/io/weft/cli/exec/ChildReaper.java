package io.weft.cli.exec;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.weft.cli.shell.PosixSignal;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.log.Log;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A helper shell that hangs up and then kills this process's children if they outlive it. It starts
 * with the first child, in a session of its own, so that it survives a signal to the whole group.
 */
final class ChildReaper {
  private static final Log LOG = Log.named("io.weft.cli");

  /**
   * Each line lists the targets that are alive, newest first, so that a command is killed before
   * the holder of its {@link CommandInput}. The input ends when this process does.
   */
  private static final String SCRIPT =
      """
      exec >/dev/null 2>&1; cd /
      while read -r line; do targets=$line; done
      [ -n "$targets" ] || exit 0
      kill -HUP $targets; kill -CONT $targets; sleep 2; kill -KILL $targets
      """;

  // Guarded by this.
  private final SequencedSet<Integer> targets = new LinkedHashSet<>();
  private @Nullable ChildPipe input;
  private int shell;

  /** Adds a process, or a group if the number is negative. */
  synchronized void add(int target) {
    targets.addFirst(target);
    if (publish()) {
      return;
    }
    // A second attempt replaces a shell that somebody has killed.
    if (!publish()) {
      LOG.warn("cannot start /bin/sh, so a child process would survive if this one were killed");
    }
  }

  synchronized void remove(int target) {
    if (targets.remove(target) && input != null) {
      var _ = publish();
    }
  }

  private boolean publish() {
    StringJoiner line = new StringJoiner(" ", "", "\n");
    targets.forEach(target -> line.add(target.toString()));
    try {
      if (input == null) {
        input = startShell();
      }
      input.write(ByteBuffer.wrap(line.toString().getBytes(US_ASCII)));
      return true;
    } catch (IOException e) {
      LOG.debug("could not update the list of child processes", e);
      if (input != null) {
        SystemCalls.unchecked("kill", shell, PosixSignal.KILL.number());
        SystemCalls.unchecked("waitpid", shell, 0, 0);
        input.close();
        input = null;
      }
      return false;
    }
  }

  private ChildPipe startShell() throws IOException {
    SystemCalls.PipeEnds ends = SystemCalls.pipe();
    ChildPipe pipe = null;
    try {
      pipe = ChildPipe.of(ends.write());
      Spawner spawner = new Spawner(Spawner.encode(List.of("/bin/sh", "-c", SCRIPT)));
      spawner.environment =
          spawner.environment.with("PATH", System.getenv().getOrDefault("PATH", "/usr/bin:/bin"));
      spawner.group = ChildProcess.Group.NEW_SESSION;
      spawner.streams = List.of(ends.read(), 1, 2);
      shell = spawner.spawn();
      return pipe;
    } catch (IOException e) {
      Resources.closeQuietly(pipe);
      throw e;
    } finally {
      SystemCalls.close(ends.read());
    }
  }
}
