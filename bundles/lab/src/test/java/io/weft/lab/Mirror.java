package io.weft.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;

/** A web server that tells each client its address and port. */
final class Mirror {
  static final int BULK_BYTES = 20 << 20;

  private Mirror() {}

  public static void main(String[] ports) throws IOException {
    for (String port : ports) {
      InetSocketAddress address = new InetSocketAddress(Integer.parseInt(port));
      HttpServer.create(address, 0, "/", Mirror::answer).start();
    }
    System.out.println("ready");
  }

  private static void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      InetSocketAddress client = exchange.getRemoteAddress();
      byte[] body =
          exchange.getRequestURI().getPath().equals("/bulk")
              ? new byte[BULK_BYTES]
              : (client.getAddress().getHostAddress() + " " + client.getPort()).getBytes(UTF_8);
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
