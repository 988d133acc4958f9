package io.weft.bench;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.sockets.GridNames;
import io.weft.sockets.WeftServerSocketFactory;
import io.weft.sockets.WeftSocketFactory;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Byte streams with a thread for each connection. The caller's first bytes describe its load. */
final class SurveyedStreams implements SurveyedInterface {
  private static final int PORT = 1;
  private static final int BACKLOG = 1024;
  private static final int HEADER_BYTES = Integer.BYTES + 2;

  private record Streams(InputStream in, OutputStream out, Closeable connection) {
    static Streams of(Connection connection) {
      return new Streams(connection.inputStream(), connection.outputStream(), connection);
    }

    static Streams of(Socket socket) throws IOException {
      socket.setTcpNoDelay(true);
      return new Streams(socket.getInputStream(), socket.getOutputStream(), socket);
    }
  }

  private final @Nullable Node node;
  private final boolean factories;

  /**
   * Uses the JDK's sockets if there is no node.
   *
   * @param factories whether to use the socket factories in place of {@link Connection}
   */
  SurveyedStreams(@Nullable Node node, boolean factories) {
    this.node = node;
    this.factories = factories;
  }

  @Override
  public String serve() throws IOException {
    if (node != null && !factories) {
      Listener listener = node.listen("" + PORT);
      acceptInBackground(() -> Streams.of(listener.accept()));
      return node.name();
    }
    ServerSocket server =
        node == null
            ? new ServerSocket(0, BACKLOG, InetAddress.getLoopbackAddress())
            : new WeftServerSocketFactory(node).createServerSocket(PORT);
    acceptInBackground(() -> Streams.of(server.accept()));
    return node == null ? "" + server.getLocalPort() : GridNames.host(node);
  }

  private static void acceptInBackground(Callable<Streams> acceptor) {
    Thread.ofPlatform()
        .start(
            () -> {
              try {
                while (true) {
                  Streams streams = acceptor.call();
                  DataInputStream header = new DataInputStream(streams.in);
                  Load load =
                      new Load(header.readInt(), 1, header.readBoolean(), header.readBoolean());
                  (load.virtual() ? Thread.ofVirtual() : Thread.ofPlatform())
                      .start(() -> echo(streams, load));
                }
              } catch (Exception e) {
                throw new IllegalStateException(e);
              }
            });
  }

  private static void echo(Streams streams, Load load) {
    byte[] message = new byte[load.bytes()];
    try (Closeable _ = streams.connection) {
      while (streams.in.readNBytes(message, 0, message.length) > 0) {
        if (load.answered()) {
          streams.out.write(message);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Streams open(String address) throws IOException {
    if (node == null) {
      return Streams.of(new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(address)));
    }
    return factories
        ? Streams.of(new WeftSocketFactory(node).createSocket(address, PORT))
        : Streams.of(node.connect(address, "" + PORT));
  }

  @Override
  public Caller connect(String address, Load load) throws IOException {
    Streams streams = open(address);
    ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).putInt(load.bytes());
    header.put((byte) (load.virtual() ? 1 : 0)).put((byte) (load.answered() ? 1 : 0));
    streams.out.write(header.array());
    byte[] echo = new byte[load.bytes()];
    return new Caller() {
      @Override
      public byte[] call(byte[] message) throws IOException {
        streams.out.write(message);
        if (!load.answered()) {
          return message;
        }
        if (streams.in.readNBytes(echo, 0, echo.length) < echo.length) {
          throw new EOFException("the server has gone");
        }
        return echo;
      }

      @Override
      public void close() throws IOException {
        streams.connection.close();
      }
    };
  }
}
