package io.weft.component.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.lifecycle.Resources;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * An ssh child process that cannot outlive this process. It inherits neither standard input nor
 * output, and prompts on the terminal or through {@code SSH_ASKPASS}.
 */
final class SshProcess implements Closeable {
  /**
   * Runs a command until this process's pipe closes, even by {@code kill -9}, and then removes a
   * folder. The command is in the background, so it survives Ctrl-C while the node shuts down. Its
   * descendants, such as a jump host's ssh or a waiting askpass program, are killed with it.
   */
  private static final String SUPERVISOR_SCRIPT =
      """
      tree() {
        echo "$1"
        for child in $(ps -A -o ppid= -o pid= | awk -v pid="$1" '$1 == pid { print $2 }'); do
          tree "$child"
        done
      }
      folder=$1; shift
      exec 3<&0
      "$@" </dev/null 3<&- &
      ssh=$!
      exec >/dev/null 2>&1
      { read -r _ <&3; trap '' TERM; kill $(tree "$ssh"); } &
      watcher=$!
      trap '' HUP INT QUIT TERM
      wait "$ssh"; status=$?
      kill "$watcher"; wait
      rm -rf -- "$folder"
      exit "$status"
      """;

  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(5);
  private static final int MAX_LOG_BYTES = 1 << 20;
  private static final int MAX_READ_BYTES = 64 * 1024;

  final SocketFolder folder;

  /** With a file, unlike a pipe, ssh's error message is readable by the time a socket closes. */
  private final RandomAccessFile log;

  private final Process shell;

  private SshProcess(SocketFolder folder, RandomAccessFile log, Process shell) {
    this.folder = folder;
    this.log = log;
    this.shell = shell;
  }

  static SshProcess start(Function<SocketFolder, List<String>> command) throws IOException {
    SocketFolder folder = new SocketFolder();
    RandomAccessFile log = null;
    try {
      File file = folder.path().resolve("log").toFile();
      log = new RandomAccessFile(file, "rw");
      List<String> line = new ArrayList<>(List.of("/bin/sh", "-c", SUPERVISOR_SCRIPT, "weft-ssh"));
      line.add(folder.path().toString());
      line.addAll(command.apply(folder));
      ProcessBuilder builder = new ProcessBuilder(line).redirectErrorStream(true);
      // SendEnv and helper programs have no use for it.
      builder.environment().remove("WEFT_TICKET");
      return new SshProcess(folder, log, builder.redirectOutput(Redirect.appendTo(file)).start());
    } catch (IOException e) {
      Resources.closeQuietly(log);
      Resources.closeQuietly(folder);
      throw e;
    }
  }

  boolean alive() {
    return shell.isAlive();
  }

  boolean succeeded() {
    return !shell.isAlive() && shell.exitValue() == 0;
  }

  boolean awaitExit(Duration limit) throws InterruptedException {
    return shell.waitFor(limit);
  }

  void awaitExitUninterruptibly(Duration limit) {
    shell.onExit().completeOnTimeout(shell, limit.toNanos(), TimeUnit.NANOSECONDS).join();
  }

  /** Returns where its next output will be. */
  synchronized long mark() throws IOException {
    if (log.length() > MAX_LOG_BYTES) {
      log.setLength(0);
    }
    return log.length();
  }

  /** Returns the lines that it has printed from a mark on, or the last of them. */
  synchronized List<String> linesSince(long mark) throws IOException {
    long end = log.length();
    byte[] bytes = new byte[Math.clamp(end - mark, 0, MAX_READ_BYTES)];
    log.seek(end - bytes.length);
    log.readFully(bytes);
    return new String(bytes, UTF_8).lines().filter(line -> !line.isBlank()).toList();
  }

  @Override
  public void close() {
    Resources.closeQuietly(shell.getOutputStream());
    awaitExitUninterruptibly(EXIT_TIMEOUT);
    if (shell.isAlive()) {
      shell.descendants().forEach(ProcessHandle::destroyForcibly);
      shell.destroyForcibly();
    }
    synchronized (this) {
      Resources.closeQuietly(log);
    }
    Resources.closeQuietly(folder);
  }
}
