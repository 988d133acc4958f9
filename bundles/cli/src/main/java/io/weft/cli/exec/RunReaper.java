package io.weft.cli.exec;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;

/**
 * A helper shell that cleans up after a command that runs a program, even if the command is killed.
 * It deletes the program's folder once no process uses it, and can first end those processes.
 * Daemons leave their parent and session, so it knows them by the variable that names the folder,
 * or else by a file in it that they have mapped: setting a process title overwrites the variables.
 */
public final class RunReaper implements Closeable {
  private static final Duration TIMEOUT = Duration.ofSeconds(4);

  /**
   * Each line of its input is the program's pid, or empty. The input ends with this process. Its
   * output ends when it has done all that can be done at once.
   */
  private static final String SCRIPT =
      """
      trap '' HUP INT QUIT TERM TSTP USR1 USR2
      variable=$1 folder=$2 end_processes=$3 pids=
      while read -r line; do pids=$line; done

      add() {
        for pid; do
          case " $pids " in *" $pid "*) continue ;; esac
          [ -e "/proc/$pid/exe" ] || continue
          pids="$pids $pid"
          add $(cat "/proc/$pid"/task/*/children)
        done
      }
      find_processes() {
        set -- $pids
        pids=
        add "$@"
        for file in $(grep -lsxzF "$variable=$folder" /proc/[0-9]*/environ
            grep -lsF "/${folder##*/}/identity" /proc/[0-9]*/maps); do
          process=${file%/*}
          # Containers of one job can see each other's processes.
          [ ! "$process/ns/net" -ef /proc/$$/ns/net ] || add "${process#/proc/}"
        done
        [ -n "$pids" ]
      }

      if [ "$end_processes" = true ]; then
        for signal in TERM CONT CONT CONT KILL KILL KILL KILL; do
          find_processes || break
          kill -s "$signal" $pids
          if [ "$signal" = CONT ]; then sleep 0.25; else sleep 0.02; fi
        done
      fi

      # Once it is gone, another user could make the folder that a process's LD_PRELOAD names.
      while find_processes; do
        exec >/dev/null
        sleep 2
      done
      rm -rf -- "$folder"
      """;

  private final Process shell;
  private final Thread outputReader;

  /** Starts the shell, for the processes in whose environment {@code variable} is the folder. */
  public RunReaper(String variable, Path folder, boolean endProcesses) throws IOException {
    ProcessBuilder builder =
        DetachedShell.of(SCRIPT, variable, folder.toString(), Boolean.toString(endProcesses))
            .directory(new File("/"));
    builder.environment().clear();
    builder.environment().put("PATH", "/usr/bin:/bin:" + System.getenv().getOrDefault("PATH", "/"));
    shell = builder.start();
    outputReader =
        Threads.startDaemon(
            "weft-run-reaper", new FutureTask<>(() -> shell.getInputStream().read()));
  }

  /** Adds the program and its descendants, whatever their environment is. */
  public void watch(long pid) {
    tell(pid + "\n");
  }

  /** Forgets the program, whose pid may now be given to another process. */
  public void unwatch() {
    tell("\n");
  }

  private void tell(String line) {
    try {
      shell.getOutputStream().write(line.getBytes(US_ASCII));
      shell.getOutputStream().flush();
    } catch (IOException killed) {
      // This process still ends the program and deletes the folder itself.
    }
  }

  /** Cleans up now, and waits for that. */
  @Override
  public void close() {
    Resources.closeQuietly(shell.getOutputStream());
    Threads.join(outputReader, TIMEOUT);
  }
}
