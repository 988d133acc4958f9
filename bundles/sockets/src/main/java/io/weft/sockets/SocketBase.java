package io.weft.sockets;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** What connecting and listening sockets have in common. Each overrides the calls of its kind. */
abstract class SocketBase extends SocketImpl {
  /** The range from which TCP takes the ports that nobody chose. */
  static final int FIRST_DYNAMIC_PORT = 49_152;

  static final int DYNAMIC_PORTS = 65_536 - FIRST_DYNAMIC_PORT;

  final NodeSource nodes;
  final SocketOptionTable options;

  volatile InetSocketAddress local = new InetSocketAddress(0);

  private final List<Closeable> owned = new ArrayList<>(); // guarded by itself
  private volatile boolean closed;

  SocketBase(NodeSource nodes, SocketOptionTable options) {
    this.nodes = nodes;
    this.options = options;
  }

  /** Has {@code resource} closed with this socket, which another thread may have done already. */
  final <T extends Closeable> T own(T resource) throws IOException {
    synchronized (owned) {
      if (!closed) {
        owned.add(resource);
        return resource;
      }
    }
    resource.close();
    throw SocketExceptions.closed();
  }

  @Override
  protected final void close() throws IOException {
    synchronized (owned) {
      closed = true;
    }
    for (Closeable resource : owned) {
      resource.close();
    }
  }

  @Override
  protected final int getLocalPort() {
    return local.getPort();
  }

  @Override
  public void setOption(int number, Object value) throws SocketException {
    options.set(number, value);
  }

  @Override
  protected final <T> void setOption(SocketOption<T> option, T value) throws IOException {
    options.set(option, value);
  }

  @Override
  public final Object getOption(int number) throws SocketException {
    return number == SO_BINDADDR ? local.getAddress() : options.get(number);
  }

  @Override
  protected final <T> T getOption(SocketOption<T> option) {
    return options.get(option);
  }

  @Override
  protected final Set<SocketOption<?>> supportedOptions() {
    return options.supported();
  }

  @Override
  protected final void create(boolean stream) {}

  @Override
  protected final void connect(String host, int port) throws IOException {
    connect(GridNames.address(host, port), 0);
  }

  @Override
  protected final void connect(InetAddress host, int port) throws IOException {
    connect(new InetSocketAddress(host, port), 0);
  }

  @Override
  protected void connect(SocketAddress target, int timeoutMillis) throws IOException {
    throw unsupported();
  }

  @Override
  protected void listen(int backlog) throws IOException {
    throw unsupported();
  }

  @Override
  protected void accept(SocketImpl socket) throws IOException {
    throw unsupported();
  }

  @Override
  protected InputStream getInputStream() throws IOException {
    throw unsupported();
  }

  @Override
  protected OutputStream getOutputStream() throws IOException {
    throw unsupported();
  }

  @Override
  protected final int available() throws IOException {
    return getInputStream().available();
  }

  @Override
  protected void sendUrgentData(int data) throws IOException {
    throw unsupported();
  }

  private static SocketException unsupported() {
    return new SocketException("Operation not supported by this kind of socket");
  }
}
