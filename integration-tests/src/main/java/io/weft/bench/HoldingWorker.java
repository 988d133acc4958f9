package io.weft.bench;

import com.sun.management.UnixOperatingSystemMXBean;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;

/**
 * One end of many connections, each with a virtual thread that blocks in a read. Its arguments are
 * the assembly, the peer or {@link Worker#SERVE}, and the counts to grow to. At each count the
 * client prints a line of {@link #FIGURES}, all for one connection.
 */
final class HoldingWorker {
  static final List<String> FIGURES = List.of("open", "echo", "heap", "descriptors");

  private static final String SERVICE = "bench";
  private static final int ECHO_ROUNDS = 3;

  private final List<Connection> held = new ArrayList<>();
  private final Semaphore echoes = new Semaphore(0);

  private HoldingWorker() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Node node = Weft.builder().assembly(args[0]).join();
    if (args[1].equals(Worker.SERVE)) {
      serve(node);
    }
    HoldingWorker client = new HoldingWorker();
    client.open(node, args[1], 1);
    long heap = heapBytes();
    long descriptors = descriptors();
    for (int i = 2; i < args.length; i++) {
      int count = Integer.parseInt(args[i]);
      double openMicros = client.open(node, args[1], count);
      double echoMicros = client.echo();
      System.out.println(
          "%s %s %s %s"
              .formatted(
                  openMicros,
                  echoMicros,
                  (heapBytes() - heap) / 1e3 / count,
                  (double) (descriptors() - descriptors) / count));
    }
    Runtime.getRuntime().halt(0);
  }

  private static void serve(Node node) throws IOException {
    Listener listener = node.listen(SERVICE);
    System.out.println(node.name());
    while (true) {
      Connection connection = listener.accept();
      Thread.startVirtualThread(
          () -> {
            ByteBuffer one = ByteBuffer.allocate(1);
            try {
              while (connection.read(one.clear()) > 0) {
                connection.write(one.flip());
              }
            } catch (IOException theClientHasEnded) {
              connection.abort();
            }
          });
    }
  }

  private double open(Node node, String peer, int count) throws IOException {
    int added = count - held.size();
    long start = System.nanoTime();
    while (held.size() < count) {
      Connection connection = node.connect(peer, SERVICE);
      held.add(connection);
      Thread.startVirtualThread(() -> countEchoes(connection));
    }
    return (System.nanoTime() - start) / 1e3 / added;
  }

  private void countEchoes(Connection connection) {
    try {
      while (connection.read(ByteBuffer.allocate(1)) > 0) {
        echoes.release();
      }
    } catch (IOException e) {
      System.err.println(e);
      Runtime.getRuntime().halt(1);
    }
  }

  private double echo() throws IOException, InterruptedException {
    double[] micros = new double[ECHO_ROUNDS];
    for (int round = 0; round < micros.length; round++) {
      long start = System.nanoTime();
      for (Connection connection : held) {
        connection.write(ByteBuffer.allocate(1));
      }
      echoes.acquire(held.size());
      micros[round] = (System.nanoTime() - start) / 1e3 / held.size();
    }
    return Samples.median(micros);
  }

  private static long heapBytes() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private static long descriptors() {
    return ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
        .getOpenFileDescriptorCount();
  }
}
