package io.weft.spi;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;

/** The local node, as one component sees it. */
public interface Host extends Keeper {
  /** Returns the component's settings from the site file. They never come from a peer. */
  Values settings();

  /** Returns whether the user limited the node to some interfaces. */
  boolean interfacesLimited();

  /** Returns the addresses that a driver may bind and offer, as they are now. */
  List<InetAddress> addresses() throws IOException;

  /** Returns whether {@code address} can be dialled from the interfaces that the node may use. */
  boolean reaches(InetAddress address) throws IOException;

  /** Opens a new, mutually authenticated link to the node's rendezvous. */
  Link dialRendezvous(Deadline deadline) throws IOException;
}
