package io.weft.sockets;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.Socket;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;

class JdkSocketsTest extends SocketContract {
  @Override
  SocketFactory clients() {
    return SocketFactory.getDefault();
  }

  @Override
  ServerSocketFactory servers() {
    return ServerSocketFactory.getDefault();
  }

  @Override
  String host() {
    return "127.0.0.1";
  }

  @Override
  void checkPath(Socket socket) {
    assertEquals(Socket.class, socket.getClass());
  }
}
