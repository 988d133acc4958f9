package io.weft.sites;

import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.rendezvous.Rendezvous;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.Stream;

/** A rendezvous on a host of the lab, in a process of its own. */
public final class LabServer {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final Duration POLL = Duration.ofMillis(20);

  private final String name;
  private final ProcessBuilder command;

  // Guarded by this.
  private LabProcess process;

  LabServer(LabHost host, ProcessBuilder command) throws IOException {
    this.name = "the rendezvous on " + host + (host.site() == null ? "" : " of " + host.site());
    this.command = command;
    process = new LabProcess(name, command);
    counters();
  }

  /** Returns what it has done since it last started. */
  public Rendezvous.Counters counters() throws IOException {
    long[] values = ask();
    return new Rendezvous.Counters((int) values[0], values[1], values[2], values[3], values[4]);
  }

  /** Waits until it reaches that many servers, itself included, and that many nodes on them. */
  public void awaitReach(int servers, int nodes) throws IOException, InterruptedException {
    Deadline deadline = Deadline.after(PATIENCE);
    for (long[] now = ask(); now[5] != servers || now[6] != nodes; now = ask()) {
      if (deadline.expired()) {
        throw new IOException(
            "%s reaches %d servers and %d nodes:%n%s".formatted(name, now[5], now[6], log()));
      }
      Thread.sleep(POLL);
    }
  }

  private synchronized long[] ask() throws IOException {
    return Stream.of(process.ask("").split(" ", -1)).mapToLong(Long::parseLong).toArray();
  }

  /** Ends it with SIGKILL, if it runs. */
  public synchronized void kill() {
    process.close();
  }

  /** Kills it, starts it again, and waits until it listens. */
  public synchronized void restart() throws IOException {
    kill();
    process = new LabProcess(name, command);
    counters();
  }

  /** Stops it with SIGSTOP, until {@link #wake}. */
  public synchronized void pause() throws IOException {
    process.pause();
  }

  public synchronized void wake() throws IOException {
    process.wake();
  }

  /** Returns the ID of its present process, to pause it. */
  public synchronized long pid() {
    return process.pid();
  }

  /** Returns the standard error of its present process. */
  public synchronized String log() {
    return process.log();
  }

  @Override
  public String toString() {
    return name;
  }
}
