package io.weft.bench;

import io.weft.bench.Transport.Wire;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Writes of 1 MiB in one direction, timed until the receiver has confirmed the last. */
final class BulkTransfer {
  static final int WRITE_BYTES = 1 << 20;

  // The first byte of a write says what follows it.
  private static final byte MORE = 0;
  private static final byte CONFIRM = 1;
  private static final byte STOP = 2;

  private final Wire wire;
  private final ByteBuffer block;
  private final ByteBuffer verdict = ByteBuffer.allocate(1);
  private final byte[] content;

  /** Sends random bytes. */
  BulkTransfer(Wire wire, boolean direct) {
    this(wire, direct, new byte[WRITE_BYTES]);
    new SplittableRandom(1).nextBytes(content);
  }

  /** Sends the start of {@code content}, again and again. */
  BulkTransfer(Wire wire, boolean direct, byte[] content) {
    this.content = Arrays.copyOf(content, WRITE_BYTES);
    this.wire = wire;
    block =
        direct
            ? ByteBuffer.allocateDirect(2 * WRITE_BYTES).alignedSlice(4096).slice(0, WRITE_BYTES)
            : ByteBuffer.allocate(WRITE_BYTES);
  }

  void serve() throws IOException {
    for (byte next = MORE; next != STOP; ) {
      wire.receive(block.clear());
      next = block.get(0);
      if (next != MORE) {
        boolean intact = block.position(1).equals(ByteBuffer.wrap(content).position(1));
        wire.send(verdict.clear().put(0, (byte) (intact ? 1 : 0)));
      }
    }
  }

  /** Returns GB/s. */
  double measure(Duration warmUp, Duration time) throws IOException {
    block.put(0, content);
    // In parts, so that the end of a run is compiled too before the one that counts.
    for (int i = 0; i < 10; i++) {
      run(warmUp.dividedBy(10), CONFIRM);
    }
    return run(time, STOP);
  }

  /** Like {@code fi_pingpong}, each end sends from one buffer and receives into another. */
  void echo() throws IOException {
    ByteBuffer inbox = ByteBuffer.allocateDirect(WRITE_BYTES);
    block.put(0, content);
    do {
      wire.receive(inbox.clear());
      wire.send(block.clear());
    } while (inbox.get(0) != STOP);
  }

  /** Returns GB/s. */
  double measureEchoes(Duration warmUp, Duration time) throws IOException {
    block.put(0, content).put(0, MORE);
    ByteBuffer inbox = ByteBuffer.allocateDirect(WRITE_BYTES);
    runEchoes(inbox, warmUp);
    double rate = runEchoes(inbox, time);
    wire.send(block.clear().put(0, STOP));
    wire.receive(inbox.clear());
    if (!inbox.flip().equals(ByteBuffer.wrap(content))) {
      throw new IOException("the echo differs from what was sent");
    }
    return rate;
  }

  private double runEchoes(ByteBuffer inbox, Duration time) throws IOException {
    long start = System.nanoTime();
    long writes = 0;
    for (; System.nanoTime() - start < time.toNanos(); writes += 2) {
      wire.send(block.clear());
      wire.receive(inbox.clear());
    }
    return (double) writes * WRITE_BYTES / (System.nanoTime() - start);
  }

  private double run(Duration time, byte last) throws IOException {
    long start = System.nanoTime();
    long writes = 1;
    for (block.put(0, MORE); System.nanoTime() - start < time.toNanos(); writes++) {
      wire.send(block.clear());
    }
    wire.send(block.clear().put(0, last));
    wire.receive(verdict.clear());
    long nanos = System.nanoTime() - start;
    if (verdict.get(0) != 1) {
      throw new IOException("the receiver got other bytes than were sent");
    }
    return (double) writes * WRITE_BYTES / nanos;
  }
}
