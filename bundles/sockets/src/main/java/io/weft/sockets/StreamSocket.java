package io.weft.sockets;

import static java.util.Objects.requireNonNull;

import io.weft.Connection;
import io.weft.Node;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The {@code SocketImpl} of a {@link WeftSocket}. The remote address selects the grid or TCP. */
final class StreamSocket extends SocketBase {
  private static final AtomicInteger CALLERS = new AtomicInteger();

  private sealed interface Transport {}

  private record OnGrid(Connection connection, GridInputStream input) implements Transport {}

  private record OnTcp(Socket socket) implements Transport {}

  private volatile @Nullable Transport transport;

  StreamSocket(NodeSource nodes) {
    super(nodes, new SocketOptionTable(false));
  }

  Optional<Connection> connection() {
    return transport instanceof OnGrid grid ? Optional.of(grid.connection) : Optional.empty();
  }

  /** A caller has no port on the grid, but servers tell their clients apart by one. */
  private static int callerPort() {
    return FIRST_DYNAMIC_PORT + Math.floorMod(CALLERS.getAndIncrement(), DYNAMIC_PORTS);
  }

  @Override
  protected void bind(InetAddress host, int port) throws IOException {
    local = new InetSocketAddress(host, port);
    if (GridNames.node(local) == null) {
      Socket socket = tcp();
      socket.bind(local);
      local = (InetSocketAddress) socket.getLocalSocketAddress();
    }
  }

  @Override
  protected void connect(SocketAddress address, int timeoutMillis) throws IOException {
    InetSocketAddress target = (InetSocketAddress) address;
    String peer = GridNames.node(target);
    if (peer == null) {
      Socket socket = tcp();
      socket.connect(target, timeoutMillis);
      adopt(socket);
      return;
    }
    Node node = nodes.get();
    CompletableFuture<Connection> call =
        node.connectAsync(peer, String.valueOf(target.getPort()), nodes.connectOptions());
    Closeable giveUp = own(() -> call.cancel(true));
    try {
      String what = "Connect to " + peer;
      Connection connection =
          BlockingCalls.call(timeoutMillis, timeout -> BlockingCalls.await(call, timeout, what));
      adopt(node, connection, local.getPort() > 0 ? local.getPort() : callerPort());
      this.port = target.getPort();
    } catch (IOException e) {
      giveUp.close();
      var _ = call.thenAccept(Connection::abort);
      throw BlockingCalls.isInterrupt(e) ? new SocketException("Closed by interrupt", e) : e;
    }
  }

  private Socket tcp() throws IOException {
    if (transport instanceof OnTcp(Socket socket)) {
      return socket;
    }
    Socket socket = new Socket();
    useTcp(socket);
    return socket;
  }

  private void useTcp(Socket socket) throws IOException {
    transport = new OnTcp(own(socket));
    socket.setSoTimeout(options.timeoutMillis());
    options.delegateTo(
        new SocketOptionTable.Delegate() {
          @Override
          public <T> void set(SocketOption<T> option, T value) throws IOException {
            if (option.equals(SocketOptionTable.OOB_INLINE)) {
              socket.setOOBInline((Boolean) value);
            } else {
              socket.setOption(option, value);
            }
          }
        });
  }

  /** Takes over a connected TCP socket. */
  void adopt(Socket socket) throws IOException {
    if (transport == null) {
      useTcp(socket);
    }
    local = (InetSocketAddress) socket.getLocalSocketAddress();
    address = socket.getInetAddress();
    port = socket.getPort();
  }

  /** Takes over a connection. One to this node appears as loopback, as RMI's registry requires. */
  void adopt(Node node, Connection connection, int localPort) throws IOException {
    connection.useSocketSemantics();
    own(() -> end(connection));
    local = new InetSocketAddress(GridNames.syntheticAddress(node.name()), localPort);
    address =
        connection.peer().equals(node.name())
            ? InetAddress.getByAddress(
                GridNames.host(node), InetAddress.getLoopbackAddress().getAddress())
            : GridNames.syntheticAddress(connection.peer());
    port = callerPort();
    transport = new OnGrid(connection, new GridInputStream(connection, options));
  }

  private void end(Connection connection) {
    int lingerSeconds = options.get(StandardSocketOptions.SO_LINGER);
    if (lingerSeconds == 0) {
      connection.abort();
      return;
    }
    connection.close();
    if (lingerSeconds > 0) {
      connection.delivered().completeOnTimeout(false, lingerSeconds, TimeUnit.SECONDS).join();
    }
  }

  @Override
  public void setOption(int number, Object value) throws SocketException {
    super.setOption(number, value);
    if (number == SO_TIMEOUT && transport instanceof OnTcp(Socket socket)) {
      socket.setSoTimeout(options.timeoutMillis());
    }
  }

  @Override
  protected InputStream getInputStream() throws IOException {
    return switch (requireNonNull(transport)) {
      case OnGrid grid -> grid.input;
      case OnTcp tcp -> tcp.socket.getInputStream();
    };
  }

  @Override
  protected OutputStream getOutputStream() throws IOException {
    return switch (requireNonNull(transport)) {
      case OnGrid grid -> outputOf(grid.connection);
      case OnTcp tcp -> tcp.socket.getOutputStream();
    };
  }

  @Override
  protected void shutdownInput() throws IOException {
    switch (requireNonNull(transport)) {
      case OnGrid grid -> grid.input.shutdown();
      case OnTcp tcp -> tcp.socket.shutdownInput();
    }
  }

  @Override
  protected void shutdownOutput() throws IOException {
    switch (requireNonNull(transport)) {
      case OnGrid grid ->
          BlockingCalls.call(
              0,
              _ -> {
                grid.connection.shutdownOutput();
                return true;
              });
      case OnTcp tcp -> tcp.socket.shutdownOutput();
    }
  }

  @Override
  protected boolean supportsUrgentData() {
    return transport instanceof OnTcp;
  }

  @Override
  protected void sendUrgentData(int data) throws IOException {
    tcp().sendUrgentData(data);
  }

  private static OutputStream outputOf(Connection connection) {
    return new OutputStream() {

      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        ByteBuffer src = ByteBuffer.wrap(bytes, offset, length);
        if (length > 0) {
          BlockingCalls.call(0, _ -> connection.write(src));
        }
      }
    };
  }
}
