package io.weft.spi;

import java.io.IOException;
import java.net.InetSocketAddress;

/**
 * A driver that can also open a plain TCP endpoint, where there is no peer to negotiate with. The
 * bootstrap channel and relayed links reach the rendezvous through one.
 */
public interface Dialer extends Component {
  /**
   * Opens a link to {@code address}. Only a login, for which a person may be typing, can outlast
   * the deadline. A gateway that gives no answer of its own fails the link's first read or write
   * instead.
   *
   * @param address a name in it has not been looked up, because only a proxy may know it
   */
  Link dial(Host host, InetSocketAddress address, Deadline deadline) throws IOException;

  /**
   * Lets the next dial try one more login after a {@link io.weft.LoginRefusedException}. It is
   * called only at the user's request.
   */
  default void forgetRefusal(Host host) throws IOException {}
}
