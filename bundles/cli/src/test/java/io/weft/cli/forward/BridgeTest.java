package io.weft.cli.forward;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class BridgeTest extends ForwardFixture {
  private static final int ANSWER_BYTES = 200_000;

  private record Pair(Socket program, SocketEnd end) {}

  private Pair pair(int sendBuffer, int receiveBuffer) throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.setOption(StandardSocketOptions.SO_RCVBUF, receiveBuffer);
      Socket program = call(server.bind(SocketAddresses.toListen("0")).getLocalAddress());
      SocketChannel accepted = server.accept();
      accepted.setOption(StandardSocketOptions.SO_SNDBUF, sendBuffer);
      return new Pair(program, new SocketEnd(accepted, "an end"));
    }
  }

  @Test
  void whatAClosedProgramWroteReachesAReaderThatPausesAndWrites() throws Exception {
    Pair writer = pair(4096, 200_000);
    Pair reader = pair(4096, 4096);
    var _ =
        background(
            () -> {
              Bridge.join(writer.end(), reader.end());
              return null;
            });
    writer.program().getOutputStream().write(new byte[ANSWER_BYTES]);
    writer.program().close();

    // The first byte draws a reset from the closed program, and a later one meets it.
    for (int i = 0; i < 14; i++) {
      Thread.sleep(Duration.ofMillis(500));
      reader.program().getOutputStream().write('.');
    }

    assertEquals(ANSWER_BYTES, reader.program().getInputStream().readAllBytes().length);
  }
}
