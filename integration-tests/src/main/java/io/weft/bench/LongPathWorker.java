package io.weft.bench;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * One end of a measurement of {@link LongPath}, as a process. It prints as a {@link Worker} does.
 */
final class LongPathWorker {
  static final String BULK = "bulk";
  static final String PINGS = "pings";
  static final Duration WARM_UP = Duration.ofSeconds(5);
  static final Duration TIME = Duration.ofSeconds(8);

  private static final String SERVICE = "bench";
  private static final String ASSEMBLY = LongPath.STACK + "tcp";
  private static final int ROUND_TRIPS = 41;

  /** What the server reads of the stream that then stalls, so that its window has grown. */
  private static final int BYTES_BEFORE_STALL = 32 << 20;

  private LongPathWorker() {}

  /** Takes the work, whether to be quick, and the peer or {@link Worker#SERVE}. */
  public static void main(String[] args) throws IOException, InterruptedException {
    boolean bulk = args[0].equals(BULK);
    int hurry = Boolean.parseBoolean(args[1]) ? 40 : 1;
    try (Node node = Weft.join()) {
      if (args[2].equals(Worker.SERVE)) {
        serve(node, bulk);
        return;
      }
      try (Connection first = node.connect(args[2], Node.PING_SERVICE)) {
        first.settled().join();
      }
      Connection stream = node.connect(args[2], SERVICE);
      Transport.Wire wire =
          WeftTransport.checked(stream, System.getenv().getOrDefault("WEFT_ASSEMBLY", ASSEMBLY));
      if (bulk) {
        System.out.println(
            new BulkTransfer(wire, false).measure(WARM_UP.dividedBy(hurry), TIME.dividedBy(hurry)));
      } else {
        Transport.Wire ping =
            WeftTransport.checked(node.connect(args[2], Node.PING_SERVICE), ASSEMBLY);
        double idle = medianMillis(ping, ROUND_TRIPS / hurry);
        fill(stream);
        System.out.println(idle + " " + medianMillis(ping, ROUND_TRIPS / hurry));
        if (stream.tryWrite(ByteBuffer.allocate(1)) > 0) {
          throw new IOException("the stream was not stalled");
        }
      }
      stream.abort();
    }
  }

  private static void serve(Node node, boolean bulk) throws IOException, InterruptedException {
    Listener listener = node.listen(SERVICE);
    System.out.println(node.name());
    Connection stream = listener.accept();
    if (bulk) {
      new BulkTransfer(new Transport.ChannelWire(stream), false).serve();
    } else {
      stream.inputStream().skipNBytes(BYTES_BEFORE_STALL);
    }
    Thread.sleep(Duration.ofMinutes(2)); // until its lab is closed
  }

  /** Writes until the stream has taken nothing for a second. */
  private static void fill(Connection stream) throws IOException {
    ByteBuffer block = ByteBuffer.allocate(BulkTransfer.WRITE_BYTES);
    stream.write(ByteBuffer.allocate(BYTES_BEFORE_STALL));
    stream.setWriteTimeout(Duration.ofSeconds(1));
    try {
      for (int i = 0; i < 1024; i++) {
        stream.write(block.clear());
      }
    } catch (SocketTimeoutException stalled) {
      return;
    }
    throw new IOException("a stream that nobody reads took 1 GiB");
  }

  private static double medianMillis(Transport.Wire ping, int count) throws IOException {
    ByteBuffer message = ByteBuffer.allocate(Long.BYTES);
    double[] millis = new double[count];
    for (int i = 0; i < count; i++) {
      long start = System.nanoTime();
      ping.send(message.clear());
      ping.receive(message.clear());
      millis[i] = (System.nanoTime() - start) / 1e6;
    }
    return Samples.median(millis);
  }
}
