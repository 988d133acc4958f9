package io.weft.it.softroce;

import io.weft.it.fabrics.DriverHost;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Runs in the guest of {@link RdmaGuestTest}. It loads no JUnit, which would double its time. */
final class RdmaLoopback {
  static final String PASSED = "checked data crossed rxe0";

  private static final Path SENT =
      Path.of("/sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts");
  private static final InetAddress ADDRESS = InetAddress.ofLiteral("192.0.2.1");
  private static final int MTU = 4096;

  /** Around the limits of inline data, a packet and a slot, and then several rings. */
  private static final int[] SIZES = {1, 192, 193, MTU, MTU + 1, 32_768, 32_769, 2 << 20};

  private RdmaLoopback() {}

  static long packetsSent() throws IOException {
    return Long.parseLong(Files.readString(SENT).strip());
  }

  /** Takes the names of drivers. */
  public static void main(String[] drivers) throws Exception {
    for (String driver : drivers) {
      check(driver);
      System.out.println(driver + ": " + PASSED);
    }
  }

  private static void check(String driver) throws Exception {
    long before = packetsSent();
    try (DriverHost a = new DriverHost(driver, Map.of(), ADDRESS);
        DriverHost b = new DriverHost(driver, Map.of(), ADDRESS)) {
      long total = 0;
      try (DriverHost.Ends ends = a.connect(b)) {
        for (int size : SIZES) {
          ends.check(size);
          total += 2L * size;
        }
        ends.initiator().closeWrite(DriverHost.deadline(), BlockingLink.NO_TIMEOUT);
        require(ends.acceptor().read(ByteBuffer.allocate(1), DriverHost.deadline()) < 0, "no end");
      }
      a.connect(b).check(100_000).close();
      require(packetsSent() - before >= total / MTU, "the adapter did not carry the bytes");
    }
  }

  private static void require(boolean condition, String failure) {
    if (!condition) {
      throw new AssertionError(failure);
    }
  }
}
