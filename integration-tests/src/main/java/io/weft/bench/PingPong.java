package io.weft.bench;

import com.sun.management.ThreadMXBean;
import io.weft.bench.Transport.Wire;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * Round trips of 8 bytes, in batches. Only between batches is a clock or a counter read, so the
 * compiled loop never meets a branch that it has not seen.
 */
final class PingPong {
  record Result(double oneWayMicros, double bytesPerMessage) {}

  private static final int BATCH = 2000;
  private static final long MORE = 1;
  private static final long STOP = 0;

  private final ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
  private final ByteBuffer message = ByteBuffer.allocateDirect(Long.BYTES);
  private final Wire wire;

  PingPong(Wire wire) {
    this.wire = wire;
  }

  void serve() throws IOException {
    while (receive() == MORE) {
      long before = threads.getCurrentThreadAllocatedBytes();
      send(MORE);
      echoBatch();
      send(threads.getCurrentThreadAllocatedBytes() - before);
    }
  }

  private void echoBatch() throws IOException {
    for (int i = 0; i < BATCH; i++) {
      send(receive());
    }
  }

  Result measure(Duration warmUp, Duration time) throws IOException {
    run(warmUp);
    Result result = run(time);
    send(STOP);
    return result;
  }

  private Result run(Duration time) throws IOException {
    long nanos = 0;
    long bytes = 0;
    long messages = 0;
    while (nanos < time.toNanos()) {
      send(MORE);
      receive();
      long before = threads.getCurrentThreadAllocatedBytes();
      long start = System.nanoTime();
      pingBatch();
      nanos += System.nanoTime() - start;
      bytes += threads.getCurrentThreadAllocatedBytes() - before;
      bytes += receive();
      messages += 2 * BATCH;
    }
    return new Result(nanos / 1e3 / messages, (double) bytes / messages);
  }

  private void pingBatch() throws IOException {
    for (int i = 0; i < BATCH; i++) {
      send(i);
      if (receive() != i) {
        throw new IOException("the echo differs from the message");
      }
    }
  }

  private void send(long value) throws IOException {
    wire.send(message.clear().putLong(0, value));
  }

  private long receive() throws IOException {
    wire.receive(message.clear());
    return message.getLong(0);
  }
}
