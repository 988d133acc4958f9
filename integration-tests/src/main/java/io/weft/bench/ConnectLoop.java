package io.weft.bench;

import io.weft.bench.Transport.Wire;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.stream.DoubleStream;

/** One connection after another, each timed to its first echoed byte. Closing is not timed. */
final class ConnectLoop {
  private static final byte MORE = 1;
  private static final byte STOP = 2;

  private final Transport transport;
  private final ByteBuffer one = ByteBuffer.allocateDirect(1);

  ConnectLoop(Transport transport) {
    this.transport = transport;
  }

  void serve() throws IOException {
    do {
      try (Wire wire = transport.accept()) {
        wire.receive(one.clear());
        wire.send(one.flip());
      }
    } while (one.get(0) != STOP);
  }

  /** Returns the median in µs. */
  double measure(String address, Duration warmUp, Duration time) throws IOException {
    run(address, warmUp);
    double[] micros = run(address, time);
    once(address, STOP);
    return Samples.median(micros);
  }

  private double[] run(String address, Duration time) throws IOException {
    DoubleStream.Builder micros = DoubleStream.builder();
    long start = System.nanoTime();
    do {
      micros.add(once(address, MORE) / 1e3);
    } while (System.nanoTime() - start < time.toNanos());
    return micros.build().toArray();
  }

  private long once(String address, byte value) throws IOException {
    long start = System.nanoTime();
    try (Wire wire = transport.connect(address)) {
      wire.send(one.clear().put(0, value));
      wire.receive(one.clear().put(0, (byte) 0));
      long nanos = System.nanoTime() - start;
      if (one.get(0) != value) {
        throw new IOException("the echo differs from the message");
      }
      return nanos;
    }
  }
}
