package io.weft.sockets;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.Socket;
import java.util.Optional;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;
import org.junit.jupiter.api.Test;

/** Weft's factories with no grid at all. */
class OrdinaryNamesTest extends SocketContract {
  @Override
  SocketFactory clients() {
    return new WeftSocketFactory();
  }

  @Override
  ServerSocketFactory servers() {
    return new WeftServerSocketFactory();
  }

  @Override
  String host() {
    return "localhost";
  }

  @Override
  void checkPath(Socket socket) {
    assertEquals(Optional.empty(), ((WeftSocket) socket).connection());
  }

  @Test
  void aJdkSocketReachesTheServer() throws IOException {
    try (Socket plain = new Socket(host(), server.getLocalPort());
        Socket accepted = server.accept()) {
      assertEquals(plain.getLocalPort(), accepted.getPort());
      cross(plain, accepted);
    }
  }
}
