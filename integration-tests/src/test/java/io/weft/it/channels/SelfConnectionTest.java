package io.weft.it.channels;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node that connects to itself keeps the state of both ends under one peer. */
class SelfConnectionTest extends OnOpenGrid {
  @ParameterizedTest
  @ValueSource(strings = {"shm", "mux/resume/tls/tcp"})
  void severalConnectionsAtOnceCarryTheirOwnBytes(String stack) throws IOException {
    Node node = grid.join("a.lyon");
    Listener listener = node.listen("self");
    Random random = new Random(1);
    for (int i = 0; i < 4; i++) {
      Connection out = node.connect("a", "self", ConnectOptions.DEFAULTS.withAssembly(stack));
      Connection in = listener.accept();
      assertEquals(stack, out.assembly());

      assertCarriesLongWrite(out, in, random);
      assertCarriesLongWrite(in, out, random);
    }
  }

  /** It is too long for the ring of {@code shm}, and short enough for any first window. */
  private static void assertCarriesLongWrite(Connection from, Connection to, Random random)
      throws IOException {
    byte[] bytes = new byte[4000];
    random.nextBytes(bytes);
    from.outputStream().write(bytes);
    assertArrayEquals(bytes, to.inputStream().readNBytes(bytes.length));
  }
}
