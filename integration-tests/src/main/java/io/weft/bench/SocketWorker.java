package io.weft.bench;

import io.weft.Connection;
import io.weft.Node;
import io.weft.Weft;
import io.weft.sockets.GridNames;
import io.weft.sockets.WeftServerSocketFactory;
import io.weft.sockets.WeftSocket;
import io.weft.sockets.WeftSocketFactory;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;

/** One end of a ping-pong, by a virtual socket and by the {@link Connection} under it. */
final class SocketWorker {
  private static final int PORT = 1;
  private static final int BYTES = 8;
  private static final byte BY_SOCKET = 1;
  private static final byte BARE = 0;

  private final byte[] bytes = new byte[BYTES];
  private final ByteBuffer buffer = ByteBuffer.wrap(bytes);
  private final InputStream in;
  private final OutputStream out;
  private final Connection connection;

  /** Both use the same link, since where its memory lies matters more than the difference. */
  private SocketWorker(WeftSocket socket) throws IOException {
    in = socket.getInputStream();
    out = socket.getOutputStream();
    connection = socket.connection().orElseThrow();
  }

  /** Takes the core, whether to be quick, and the peer or {@link Worker#SERVE}. */
  public static void main(String[] args) throws IOException {
    try (Node node = Weft.builder().assembly("shm").join();
        ServerSocket server = new WeftServerSocketFactory(node).createServerSocket(PORT)) {
      boolean serving = args[2].equals(Worker.SERVE);
      if (serving) {
        System.out.println(GridNames.host(node));
      }
      Socket socket =
          serving ? server.accept() : new WeftSocketFactory(node).createSocket(args[2], PORT);
      SocketWorker end = new SocketWorker((WeftSocket) socket);
      CpuInfo.pinThread(Integer.parseInt(args[0]));
      if (serving) {
        end.echo();
      } else {
        SocketRows.compare(
            Boolean.parseBoolean(args[1]), () -> end.ping(BY_SOCKET), () -> end.ping(BARE));
      }
    }
  }

  private void ping(byte way) throws IOException {
    bytes[0] = way;
    send();
    if (!receive()) {
      throw new EOFException("the server has gone");
    }
  }

  /** Each message says by which way it is answered, and the next one read. */
  private void echo() throws IOException {
    while (receive()) {
      send();
    }
  }

  private void send() throws IOException {
    if (bytes[0] == BY_SOCKET) {
      out.write(bytes);
    } else {
      connection.write(buffer.clear());
    }
  }

  private boolean receive() throws IOException {
    return (bytes[0] == BY_SOCKET ? in.read(bytes) : connection.read(buffer.clear())) == BYTES;
  }
}
