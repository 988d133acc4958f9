package io.weft.bench;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * One end of a comparison of two assemblies on text, as a process. Loopback's speed drifts by far
 * more than the difference, so the two take short turns between the same two threads. The server
 * prints its name, and the client the GB/s of each.
 */
final class PairedWorker {
  private static final String SERVICE = "bench";
  private static final Duration TURN = Duration.ofMillis(50);
  private static final int WARM_TURNS = 20;
  private static final int TURNS = 30;

  private PairedWorker() {}

  /** Takes the core, whether to be quick, the peer or {@link Worker#SERVE}, and the assemblies. */
  public static void main(String[] args) throws IOException {
    boolean serving = args[2].equals(Worker.SERVE);
    int hurry = Boolean.parseBoolean(args[1]) ? 10 : 1;
    try (Node node = Weft.join();
        Listener listener = node.listen(SERVICE)) {
      if (serving) {
        System.out.println(node.name());
      }
      byte[] text = CompressionRows.text();
      List<BulkTransfer> contenders = new ArrayList<>();
      for (String assembly : List.of(args[3], args[4])) {
        ConnectOptions options = ConnectOptions.DEFAULTS.withAssembly(assembly);
        Connection stream = serving ? listener.accept() : node.connect(args[2], SERVICE, options);
        contenders.add(new BulkTransfer(WeftTransport.checked(stream, assembly), true, text));
      }
      CpuInfo.pinThread(Integer.parseInt(args[0]));
      takeTurns(contenders, WARM_TURNS / hurry, serving);
      double[] means = takeTurns(contenders, TURNS / hurry, serving);
      if (!serving) {
        System.out.println(means[0] + " " + means[1]);
      }
    }
  }

  private static double[] takeTurns(List<BulkTransfer> contenders, int turns, boolean serving)
      throws IOException {
    double[] means = new double[contenders.size()];
    for (int turn = 0; turn < turns; turn++) {
      for (int i = 0; i < means.length; i++) {
        if (serving) {
          contenders.get(i).serve();
        } else {
          means[i] += contenders.get(i).measure(Duration.ZERO, TURN) / turns;
        }
      }
    }
    return means;
  }
}
