package io.weft.internal.net;

import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.support.link.SocketLink;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.channels.SocketChannel;
import java.util.Optional;

/** Opens plain TCP connections, within the interfaces that the node may use, and detects resets. */
public final class TcpSockets {
  private TcpSockets() {}

  /**
   * Looks up {@code target}, and returns a link to the first of its addresses that answers. A
   * failure leaves it to the caller to name the target, and lists its addresses if it has several.
   */
  public static Link connect(Host host, InetSocketAddress target, Deadline deadline)
      throws IOException {
    LinkRace race = LinkRace.ofAddresses(deadline);
    InetAddress[] all = InetAddress.getAllByName(target.getHostString());
    for (InetAddress found : all) {
      InetSocketAddress address = new InetSocketAddress(found, target.getPort());
      InetSocketAddress numeric =
          InetSocketAddress.createUnresolved(found.getHostAddress(), target.getPort());
      Optional<String> whyNot =
          host.reaches(found)
              ? Optional.empty()
              : Optional.of("outside the interfaces that this node may use");
      race.add(numeric, whyNot, _ -> connect(address, deadline));
    }
    return all.length == 1 ? race.run((_, reason) -> reason) : race.run();
  }

  public static Link connect(InetSocketAddress address, Deadline deadline) throws IOException {
    SocketChannel socket = SocketChannel.open();
    try {
      socket.socket().connect(address, deadline.timeoutMillis());
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
    return new SocketLink(socket);
  }

  /**
   * Returns whether a reset caused a {@link SocketLink}'s failure. It goes by type, since messages
   * are localised. A write after the peer's clean close is none.
   */
  public static boolean isReset(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause.getClass() == SocketException.class) {
        return true;
      }
    }
    return false;
  }
}
