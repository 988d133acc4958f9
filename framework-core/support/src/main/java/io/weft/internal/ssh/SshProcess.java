package io.weft.internal.ssh;

import io.weft.internal.lifecycle.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * An ssh child process that cannot outlive this process, unless it detaches. It inherits neither
 * standard input nor output, and prompts on the terminal or through {@code SSH_ASKPASS}.
 */
final class SshProcess implements Closeable {
  /**
   * Runs a command until this process's pipe closes, even by {@code kill -9}. Its descendants, such
   * as a jump host's ssh or a waiting askpass program, are killed with it. The first signal lets
   * ssh restore a terminal on which it prompts.
   */
  private static final String SUPERVISOR_SCRIPT =
      """
      tree() {
        echo "$1"
        for child in $(ps -A -o ppid= -o pid= | awk -v pid="$1" '$1 == pid { print $2 }'); do
          tree "$child"
        done
      }
      trap '' $1; shift
      exec 3<&0
      "$@" </dev/null 3<&- &
      ssh=$!
      exec >/dev/null 2>&1
      { read -r _ <&3; trap '' USR1; all=$(tree "$ssh"); kill $all; sleep 0.1; kill -9 $all; } &
      watcher=$!
      wait "$ssh"; status=$?
      kill -USR1 "$watcher"; wait
      exit "$status"
      """;

  private static final String TERMINAL_SIGNALS = "HUP INT QUIT TSTP";
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(5);

  private final SshLog log;
  private final Process shell;

  /**
   * Starts ssh with its output in a new file.
   *
   * @param hasProxy whether ssh will start a proxy, such as the ssh of a jump host. That stays in
   *     this process group when the master detaches, so it must survive {@code kill %1} too.
   */
  SshProcess(List<String> command, boolean hasProxy, Path logFile) throws IOException {
    List<String> line = new ArrayList<>(List.of("/bin/sh", "-c", SUPERVISOR_SCRIPT, "weft-ssh"));
    line.add(hasProxy ? TERMINAL_SIGNALS + " TERM" : TERMINAL_SIGNALS);
    line.addAll(command);
    Files.deleteIfExists(logFile);
    log = new SshLog(logFile);
    try {
      shell =
          SshCommand.process(line)
              .redirectErrorStream(true)
              .redirectOutput(Redirect.appendTo(logFile.toFile()))
              .start();
    } catch (IOException e) {
      log.close();
      throw e;
    }
  }

  boolean succeeded() {
    return !shell.isAlive() && shell.exitValue() == 0;
  }

  boolean awaitExit(Duration limit) throws InterruptedException {
    return shell.waitFor(limit);
  }

  SshOutput output() throws IOException {
    return log.since(0);
  }

  @Override
  public void close() {
    Resources.closeQuietly(shell.getOutputStream());
    shell.onExit().completeOnTimeout(shell, EXIT_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS).join();
    if (shell.isAlive()) {
      shell.descendants().forEach(ProcessHandle::destroyForcibly);
      shell.destroyForcibly();
    }
    log.close();
  }
}
