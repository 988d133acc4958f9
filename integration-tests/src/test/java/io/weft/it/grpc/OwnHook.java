package io.weft.it.grpc;

import io.weft.sockets.WeftSocketFactory;
import java.io.IOException;
import java.net.Socket;

/** Has the last word, from a shutdown hook that waits for its peer. */
final class OwnHook {
  private OwnHook() {}

  public static void main(String[] args) throws IOException {
    Socket socket = new WeftSocketFactory().createSocket("server.local.weft", 4000);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> echo(socket)));
  }

  private static void echo(Socket socket) {
    try (socket) {
      Thread.sleep(200); // A node that did not wait for this hook would be closed by then.
      socket.getInputStream().transferTo(socket.getOutputStream());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
