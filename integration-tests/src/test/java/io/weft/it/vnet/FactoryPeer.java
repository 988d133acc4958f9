package io.weft.it.vnet;

import io.weft.sockets.WeftServerSocketFactory;
import io.weft.sockets.WeftSocketFactory;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;

/** Fetches what a program sends from a port, and offers that to one caller on port 4000. */
public final class FactoryPeer {
  private FactoryPeer() {}

  public static void main(String[] args) throws IOException {
    try (Socket source = new WeftSocketFactory().createSocket(args[0], Integer.parseInt(args[1]));
        ServerSocket server = new WeftServerSocketFactory().createServerSocket(4000)) {
      System.out.println("listening");
      try (Socket caller = server.accept()) {
        source.getInputStream().transferTo(caller.getOutputStream());
      }
    }
  }
}
