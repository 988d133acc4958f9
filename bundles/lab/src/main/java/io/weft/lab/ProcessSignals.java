package io.weft.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Sends Unix signals to processes. */
public final class ProcessSignals {
  private static final Duration TIME_TO_STOP = Duration.ofSeconds(30);

  private ProcessSignals() {}

  /**
   * Sends a signal, such as {@code INT}. After {@code STOP} it waits until every thread has
   * stopped: they run on until the one that got the signal has had a core.
   */
  public static void send(String name, long pid) throws IOException {
    new LabProcess("kill", new ProcessBuilder("sh", "-c", "kill -s " + name + " " + pid)).finish();
    long end = System.nanoTime() + TIME_TO_STOP.toNanos();
    while (name.equals("STOP") && !stopped(pid)) {
      if (end - System.nanoTime() < 0) {
        throw new IOException("process " + pid + " still runs after SIGSTOP");
      }
      LockSupport.parkNanos(1_000_000);
    }
  }

  private static boolean stopped(long pid) throws IOException {
    try (Stream<Path> threads = Files.list(Path.of("/proc/" + pid + "/task"))) {
      return threads.allMatch(ProcessSignals::stopped);
    }
  }

  private static boolean stopped(Path thread) {
    try {
      return Files.readString(thread.resolve("status")).contains("\nState:\tT");
    } catch (IOException ended) {
      return true;
    }
  }
}
