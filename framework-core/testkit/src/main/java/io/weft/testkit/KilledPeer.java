package io.weft.testkit;

import io.weft.Connection;
import io.weft.Node;
import io.weft.Weft;
import io.weft.testkit.TestThread.ThreadKind;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** A {@link PeerJvm} that opens two connections for each kind of thread, and waits to be killed. */
final class KilledPeer {
  private KilledPeer() {}

  public static void main(String[] args) throws IOException {
    try (Node node = Weft.join()) {
      List<Connection> held = new ArrayList<>();
      while (held.size() < 2 * ThreadKind.values().length) {
        held.add(PeerJvm.connect(node, args));
      }
      // If the test's process dies first, the input ends.
      System.in.transferTo(OutputStream.nullOutputStream());
      held.forEach(Connection::abort);
    }
  }
}
