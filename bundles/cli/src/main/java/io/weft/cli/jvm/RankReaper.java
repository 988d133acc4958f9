package io.weft.cli.jvm;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.weft.cli.shell.Posix;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A helper shell that kills the ranks if their launcher is killed. A rank detects that by itself
 * only between Init and Finalize.
 */
final class RankReaper implements Closeable {
  /** Each line lists the ranks that are alive. The input ends when the launcher does. */
  private static final String SCRIPT =
      """
      trap '' INT TERM HUP
      while read -r line; do ranks=$line; done
      [ -n "$ranks" ] || exit 0
      kill $ranks; sleep 2; kill -9 $ranks
      """;

  private final @Nullable Process shell;

  RankReaper() throws IOException {
    shell =
        Posix.AVAILABLE
            ? new ProcessBuilder("/bin/sh", "-c", SCRIPT)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start()
            : null;
  }

  /** Replaces the shell's list of ranks with the processes that are still alive. */
  synchronized void watch(List<Process> processes) {
    if (shell == null) {
      return;
    }
    StringJoiner line = new StringJoiner(" ", "", "\n");
    processes.stream().filter(Process::isAlive).forEach(rank -> line.add("" + rank.pid()));
    try {
      shell.getOutputStream().write(line.toString().getBytes(US_ASCII));
      shell.getOutputStream().flush();
    } catch (IOException killed) {
      // The launcher still ends its ranks itself.
    }
  }

  @Override
  public void close() {
    if (shell != null) {
      shell.destroyForcibly().onExit().join();
    }
  }
}
