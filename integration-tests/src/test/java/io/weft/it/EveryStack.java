package io.weft.it;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import io.weft.internal.net.LocalHostName;
import io.weft.spi.Deadline;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A library user's program that sends a byte over each kind of stack, and fails if one does not
 * arrive. With the argument {@code descriptors} or {@code memory}, those run out for a while first.
 */
final class EveryStack {
  private static final List<String> STACKS =
      List.of("unix", "tls/tcp", "lz4/shm", "zstd/shm", "deflate/tls/relay", "mux/resume/tls/tcp");

  private EveryStack() {}

  public static void main(String[] args) throws Exception {
    try (Grid grid = Weft.localGrid()) {
      Node a = grid.join("a");
      Node b = grid.join("b");
      switch (args.length == 0 ? "" : args[0]) {
        case "descriptors" -> useWithNoDescriptors(a, b);
        case "memory" -> {
          use(a, b, "tls/tcp");
          HeapShortage.checkPeriodicTasksSurvive();
        }
        default -> {}
      }
      // A node that has lost its rendezvous to a shortage rejoins after a backoff.
      Deadline recovered = Deadline.after(Duration.ofSeconds(args.length == 0 ? 0 : 60));
      for (String stack : STACKS) {
        useOnceRecovered(a, b, stack, recovered);
      }
      // The stacks above need no registration, so a may still be rejoining.
      ConnectOptions patient = ConnectOptions.DEFAULTS.withWait(Duration.ofSeconds(30));
      grid.join("late").connect("a", Node.PING_SERVICE, patient).close();
      System.out.println("all work in " + ZoneId.of("Europe/Oslo"));
    }
  }

  private static void useOnceRecovered(Node from, Node to, String stack, Deadline deadline)
      throws Exception {
    while (true) {
      try {
        use(from, to, stack);
        return;
      } catch (ConnectFailedException e) {
        if (deadline.expired()) {
          throw e;
        }
        Thread.sleep(100);
      }
    }
  }

  private static void use(Node from, Node to, String stack) throws IOException {
    try (Listener listener = to.listen("s");
        Connection writer =
            from.connect(to.name(), "s", ConnectOptions.DEFAULTS.withAssembly(stack));
        Connection reader = listener.accept()) {
      writer.outputStream().write(7);
      if (reader.inputStream().read() != 7 || !reader.assembly().equals(stack)) {
        throw new AssertionError(stack);
      }
    }
  }

  private static void useWithNoDescriptors(Node from, Node to) throws Exception {
    use(from, to, "shm");
    String host = LocalHostName.name(Map.of());
    List<InputStream> held = new ArrayList<>();
    try {
      while (true) {
        held.add(new FileInputStream("/dev/null"));
      }
    } catch (IOException full) {
      if (!LocalHostName.name(Map.of()).equals(host)) {
        throw new AssertionError("the host seems to have been renamed", full);
      }
      for (String stack : STACKS) {
        try {
          use(from, to, stack);
        } catch (IOException e) {
          System.out.println(e.getMessage());
        }
      }
    }
    for (InputStream in : held) {
      in.close();
    }
  }
}
