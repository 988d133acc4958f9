package io.weft.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;

/** Does what a port scanner does, to the TCP ports that listen in the soak's network namespace. */
final class PortScanner {
  private static final String LISTENING = "0A";
  private static final int MAX_SILENT = 32;

  /** What a parser reads on from: a TLS record, a request, and the longest length. */
  private static final List<byte[]> OPENINGS =
      List.of(
          new byte[0],
          new byte[] {22, 3, 3, 0, 64, 1},
          "GET / HTTP/1.1\r\n".getBytes(UTF_8),
          new byte[] {-1, -1, -1, -1});

  private final Deque<Socket> silent = new ArrayDeque<>();
  private final EventCounts tally;

  PortScanner(EventCounts tally) throws IOException {
    if (!NetworkInterface.networkInterfaces().allMatch(each -> each.getName().equals("lo"))
        || !ports().isEmpty()) {
      throw new IOException("this network is not the soak's own: run scripts/soak");
    }
    this.tally = tally;
  }

  static List<InetSocketAddress> ports() throws IOException {
    List<InetSocketAddress> ports = new ArrayList<>();
    for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
      for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
        String[] fields = line.strip().split("[\\s:]+", -1);
        if (fields[5].equals(LISTENING)) {
          // The kernel writes ::1 as 24 zeros and 01000000.
          String host = fields[1].matches("0{24}01000000") ? "::1" : "127.0.0.1";
          ports.add(new InetSocketAddress(host, Integer.parseInt(fields[2], 16)));
        }
      }
    }
    return ports;
  }

  /** Visits every port once. For one thread. */
  void scan(SplittableRandom random) throws IOException {
    for (InetSocketAddress port : ports()) {
      Socket socket = new Socket();
      try {
        socket.connect(port, 1000);
        tally.add("junk", 1);
        if (random.nextBoolean()) {
          byte[] noise = new byte[random.nextInt(2 << random.nextInt(12))];
          random.nextBytes(noise);
          socket.getOutputStream().write(OPENINGS.get(random.nextInt(OPENINGS.size())));
          socket.getOutputStream().write(noise);
        }
        socket.setSoLinger(random.nextBoolean(), 0);
        if (random.nextInt(8) == 0) {
          silent.add(socket);
          socket = silent.size() > MAX_SILENT ? silent.remove() : new Socket();
        }
      } catch (IOException refusedOrGone) {
        // Either is a fair answer.
      } finally {
        socket.close();
      }
    }
  }

  void hangUp() throws IOException {
    while (!silent.isEmpty()) {
      silent.remove().close();
    }
  }
}
