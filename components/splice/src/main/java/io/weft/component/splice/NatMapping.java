package io.weft.component.splice;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.lifecycle.Resources;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.nio.channels.NetworkChannel;
import java.nio.channels.SocketChannel;
import java.util.Optional;

/**
 * A local port, and the public address and port at which the rendezvous sees it. The link to the
 * rendezvous stays open, so that a NAT keeps the mapping while it is dialled from.
 */
record NatMapping(InetSocketAddress local, InetSocketAddress observed, BlockingLink link)
    implements Closeable {

  /** Binds a new port, and asks the rendezvous for its public address, as a STUN client would. */
  static NatMapping observe(Host host, Deadline deadline) throws IOException {
    checkDirect(host);
    SocketChannel socket = SocketChannel.open();
    BlockingLink link = null;
    try {
      bind(socket, new InetSocketAddress(0));
      link =
          new BlockingLink(
              host.dialRendezvous(address -> connect(socket, host, address, deadline), deadline),
              "the link to the rendezvous");
      link.write(FrameReader.frame(new BootstrapMessage.Observe().encode()), deadline);
      BootstrapMessage answer = BootstrapMessage.decode(new FrameReader(link).read(deadline));
      if (answer instanceof BootstrapMessage.Observed observed) {
        return new NatMapping(
            (InetSocketAddress) socket.getLocalAddress(), observed.address(), link);
      }
      throw new ProtocolException(
          "the rendezvous did not say where it sees this node"
              + (answer instanceof BootstrapMessage.Refused no ? ": " + no.reason() : ""));
    } catch (IOException | RuntimeException e) {
      Resources.closeQuietly(link);
      socket.close();
      throw e;
    }
  }

  static void checkDirect(Host host) throws IOException {
    Optional<String> gateway = host.gateway();
    if (gateway.isPresent()) {
      throw new IOException(
          "the rendezvous is reached through " + gateway.get() + ", and so sees no port to splice");
    }
  }

  /** Picks the address in the family that the node registered with, which is known to work. */
  private static Link connect(
      SocketChannel socket, Host host, InetSocketAddress target, Deadline deadline)
      throws IOException {
    Class<?> family = host.observedAddress().getClass();
    for (InetAddress address : InetAddress.getAllByName(target.getHostString())) {
      if (family.isInstance(address) && host.reaches(address)) {
        socket
            .socket()
            .connect(new InetSocketAddress(address, target.getPort()), deadline.timeoutMillis());
        return new SocketLink(socket);
      }
    }
    throw new ConnectException("none of its addresses can be dialled");
  }

  /** Binds a socket so that others of this user can have the same port. */
  static void bind(NetworkChannel socket, InetSocketAddress address) throws IOException {
    socket.setOption(StandardSocketOptions.SO_REUSEADDR, true);
    if (socket.supportedOptions().contains(StandardSocketOptions.SO_REUSEPORT)) {
      socket.setOption(StandardSocketOptions.SO_REUSEPORT, true);
    }
    socket.bind(address);
  }

  /** Returns whether the NAT changed the port. Most that do pick a new one for each destination. */
  boolean portChanged() {
    return local.getPort() != observed.getPort();
  }

  @Override
  public void close() {
    link.close();
  }
}
