package io.weft.it;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;

/**
 * A library user's program that sends a byte over each kind of stack, and fails if one does not
 * arrive. With the argument {@code descriptors} or {@code memory}, those run out for a while first.
 */
final class EveryStack {
  private static final List<String> STACKS =
      List.of("unix", "tls/tcp", "lz4/shm", "zstd/shm", "deflate/tls/relay", "mux/resume/tls/tcp");

  /** Every periodic task of a node runs within this time. */
  private static final Duration SHORTAGE = Duration.ofMillis(2500);

  /** A node that has lost its rendezvous to a shortage rejoins after a backoff. */
  private static final ConnectOptions PATIENT =
      ConnectOptions.DEFAULTS.withWait(Duration.ofSeconds(30));

  private static Object[] ballast;

  private EveryStack() {}

  public static void main(String[] args) throws Exception {
    try (Grid grid = Weft.localGrid()) {
      Node a = grid.join("a");
      Listener listener = grid.join("b").listen("s");
      switch (args.length == 0 ? "" : args[0]) {
        case "descriptors" -> useWithNoDescriptors(a, listener);
        case "memory" -> {
          use(a, listener, "tls/tcp");
          fillTheHeap();
        }
        default -> {}
      }
      for (String stack : STACKS) {
        use(a, listener, PATIENT.withAssembly(stack));
      }
      grid.join("late").connect("a", Node.PING_SERVICE, PATIENT).close();
      System.out.println("all work in " + ZoneId.of("Europe/Oslo"));
    }
  }

  private static void use(Node from, Listener listener, String stack) throws IOException {
    use(from, listener, ConnectOptions.DEFAULTS.withAssembly(stack));
  }

  private static void use(Node from, Listener listener, ConnectOptions options) throws IOException {
    String stack = options.assembly().orElseThrow().toString();
    try (Connection writer = from.connect("b", "s", options);
        Connection reader = listener.accept()) {
      writer.outputStream().write(7);
      if (reader.inputStream().read() != 7 || !reader.assembly().equals(stack)) {
        throw new AssertionError(stack);
      }
    }
  }

  private static void useWithNoDescriptors(Node from, Listener listener) throws Exception {
    use(from, listener, "shm");
    List<InputStream> held = new ArrayList<>();
    try {
      while (true) {
        held.add(new FileInputStream("/dev/null"));
      }
    } catch (IOException full) {
      for (String stack : STACKS) {
        try {
          use(from, listener, stack);
        } catch (IOException e) {
          System.out.println(e.getMessage());
        }
      }
    }
    for (InputStream in : held) {
      in.close();
    }
    Thread.sleep(SHORTAGE);
  }

  private static void fillTheHeap() throws InterruptedException {
    long millis = SHORTAGE.toMillis();
    Thread.sleep(1); // Linking this call takes memory.
    for (int size = 1 << 16; size > 0; size /= 4) {
      try {
        while (true) {
          Object[] more = new Object[size];
          more[0] = ballast;
          ballast = more;
        }
      } catch (OutOfMemoryError full) {
        // Smaller arrays fill the rest.
      }
    }
    Thread.sleep(millis);
    ballast = null;
    Thread.sleep(millis);
  }
}
