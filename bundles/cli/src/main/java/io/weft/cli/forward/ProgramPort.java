package io.weft.cli.forward;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A TCP port on loopback. Any user can take it while the program does not hold it, so each dial
 * asks the kernel whose listener it reaches, and no byte goes to another.
 */
final class ProgramPort implements ProgramAddress {
  private record ListeningSocket(InetSocketAddress address, long inode) {}

  private final int port;
  private final List<InetSocketAddress> addresses;
  private final @Nullable SockDiag sockets;
  private final Consumer<String> warn;

  private volatile @Nullable ProgramProcesses program;

  /** The listener that was last found to be the program's. */
  private volatile @Nullable ListeningSocket verified;

  private boolean warnedOfOther;

  /** Chooses a port that is free on both loopback addresses. */
  ProgramPort(Consumer<String> warn) throws IOException {
    List<ServerSocketChannel> free = ServerSockets.bind(SocketAddresses.localhost(0));
    this.port = free.getFirst().socket().getLocalPort();
    this.addresses =
        free.stream()
            .map(each -> (InetSocketAddress) each.socket().getLocalSocketAddress())
            .toList();
    Resources.closeAll(free);
    this.warn = warn;
    SockDiag working = null;
    try {
      working = SockDiag.shared();
    } catch (IOException e) {
      warn.accept(
          "warning: this system cannot tell who listens on a port (%s), so whatever listens on %s is exposed; {socket} is private everywhere"
              .formatted(Text.reason(e), this));
    }
    this.sockets = working;
  }

  @Override
  public String argument() {
    return Integer.toString(port);
  }

  @Override
  public boolean isListening(ProgramProcesses processes) throws IOException {
    program = processes;
    if (sockets == null) {
      return addresses.stream().anyMatch(LocalDialer::answers);
    }
    try {
      var _ = find(sockets);
      return true;
    } catch (ConnectException nobodyListens) {
      return false;
    } catch (OtherListenerException e) {
      if (!warnedOfOther) {
        warnedOfOther = true;
        warn.accept("warning: " + this + " is not exposed: " + e.getMessage());
      }
      return false;
    }
  }

  private ListeningSocket find(SockDiag kernel) throws IOException {
    boolean taken = false;
    for (InetSocketAddress address : addresses) {
      Optional<SockDiag.Entry> entry = kernel.listener(address);
      if (entry.isPresent() && entry.get().isOwn()) {
        ListeningSocket found = new ListeningSocket(address, entry.get().inode());
        ProgramProcesses processes = program;
        if (found.equals(verified) || (processes != null && processes.mayHoldSocket(found.inode))) {
          verified = found;
          return found;
        }
      }
      // A listener that has just closed is no other program's.
      taken |= entry.isPresent() && entry.equals(kernel.listener(address));
    }
    throw taken ? new OtherListenerException() : new ConnectException("it does not listen now");
  }

  @Override
  public SocketChannel dial() throws IOException {
    if (sockets == null) {
      return LocalDialer.dial(InetSocketAddress.createUnresolved("localhost", port));
    }
    ListeningSocket listener = find(sockets);
    SocketChannel socket = LocalDialer.dial(listener.address);
    try {
      if (!reached(sockets, listener, (InetSocketAddress) socket.getLocalAddress())) {
        throw new ConnectException("it has just closed its port");
      }
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  /**
   * A listener that was there before and after the connect has got it. A program may also close its
   * listener as soon as it has accepted, and then the accepted socket shows its user.
   */
  private static boolean reached(SockDiag kernel, ListeningSocket listener, InetSocketAddress from)
      throws IOException {
    return kernel
            .listener(listener.address)
            .filter(now -> now.inode() == listener.inode)
            .isPresent()
        || kernel.connected(listener.address, from).filter(SockDiag.Entry::isOwn).isPresent();
  }

  @Override
  public String toString() {
    return "localhost:" + port;
  }

  private static final class OtherListenerException extends IOException {
    private static final long serialVersionUID = 1;

    OtherListenerException() {
      super("another program has taken its port");
    }
  }
}
