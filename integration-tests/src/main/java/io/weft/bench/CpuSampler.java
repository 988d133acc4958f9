package io.weft.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * Samples how many cores this process and its descendants keep busy. The median leaves out the
 * start and the end of programs that do not say when their steady state begins.
 */
final class CpuSampler implements AutoCloseable {
  /** Ends the name of a series of CPU time for each byte. */
  static final String CPU = ", CPU";

  private static final Duration INTERVAL = Duration.ofMillis(200);

  private final List<Long> self = List.of(ProcessHandle.current().pid());
  private final List<Double> cores = new ArrayList<>();
  private final Thread thread = Thread.ofPlatform().daemon().unstarted(this::sample);
  private volatile boolean stopped;

  interface Tool {
    double measure(BenchEnvironment stage) throws IOException, InterruptedException;
  }

  /** Returns a probe for a tool's GB/s, and for the CPU time of each of its bytes. */
  static Row.Probe withCpu(String series, Tool tool) {
    return stage -> {
      try (CpuSampler cpu = start()) {
        double gigabytesPerSecond = tool.measure(stage);
        return Map.of(
            series, gigabytesPerSecond, series + CPU, cpu.medianCores() / gigabytesPerSecond);
      }
    };
  }

  static CpuSampler start() {
    CpuSampler sampler = new CpuSampler();
    sampler.thread.start();
    return sampler;
  }

  private CpuSampler() {}

  private void sample() {
    do {
      try {
        long startNanos = System.nanoTime();
        CpuTime used = CpuTime.start(self);
        LockSupport.parkNanos(INTERVAL.toNanos());
        long elapsedNanos = System.nanoTime() - startNanos;
        cores.add((double) used.nanos() / elapsedNanos);
      } catch (IOException aProcessWasEnding) {
        // The other samples suffice.
      }
    } while (!stopped);
  }

  /** Stops, and returns the median. */
  double medianCores() throws IOException, InterruptedException {
    close();
    thread.join();
    if (cores.isEmpty()) {
      throw new IOException("the CPU time could not be read");
    }
    return cores.stream().sorted().toList().get(cores.size() / 2);
  }

  @Override
  public void close() {
    stopped = true;
    LockSupport.unpark(thread);
  }
}
