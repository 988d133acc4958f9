package io.weft.bench;

import io.weft.internal.lifecycle.Resources;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.atomic.LongAdder;

/** A port on loopback that passes its callers on to a server, and counts the bytes both ways. */
final class CountingProxy implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  private final LongAdder bytes = new LongAdder();

  CountingProxy(InetSocketAddress server) throws IOException {
    Thread.startVirtualThread(() -> acceptAll(server));
  }

  InetSocketAddress address() {
    return (InetSocketAddress) listener.getLocalSocketAddress();
  }

  long bytes() {
    return bytes.sum();
  }

  private void acceptAll(InetSocketAddress server) {
    while (!listener.isClosed()) {
      try {
        Socket caller = listener.accept();
        Thread.startVirtualThread(() -> serve(caller, server));
      } catch (IOException e) {
        close();
      }
    }
  }

  private void serve(Socket caller, InetSocketAddress server) {
    try (caller;
        Socket onward = new Socket(server.getAddress(), server.getPort())) {
      Thread.startVirtualThread(() -> copy(onward, caller));
      copy(caller, onward);
    } catch (IOException serverIsAway) {
      // The caller sees its connection end.
    }
  }

  private void copy(Socket from, Socket to) {
    byte[] buffer = new byte[8192];
    try (to) {
      to.setTcpNoDelay(true);
      for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
        bytes.add(count);
        to.getOutputStream().write(buffer, 0, count);
      }
    } catch (IOException oneEndHasGone) {
      // Closing tells the other.
    }
  }

  @Override
  public void close() {
    Resources.closeQuietly(listener);
  }
}
