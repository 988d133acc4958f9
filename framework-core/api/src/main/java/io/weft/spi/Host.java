package io.weft.spi;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;

/** The local node, as one component sees it. */
public interface Host extends Keeper {
  /** Returns the component's settings from the site file. They never come from a peer. */
  Values settings();

  /** Returns another component's settings, for one that builds on it. */
  Values settingsOf(String component) throws IOException;

  /** Returns the name of the driver that dials directly. Other drivers share its listening port. */
  String directDriver();

  /**
   * Returns the resource of that type that all of this node's components share, made on first use.
   * It lasts as long as the node, so it must come from a library and refer to no component.
   */
  <T extends Closeable> T share(Class<T> type, Factory<T> factory) throws IOException;

  /** Returns whether the user limited the node to some interfaces. */
  boolean interfacesLimited();

  /** Returns the addresses that a driver may bind and offer, as they are now. */
  List<InetAddress> addresses() throws IOException;

  /** Returns whether {@code address} can be dialled from the interfaces that the node may use. */
  boolean reaches(InetAddress address) throws IOException;

  /** Opens a new, mutually authenticated link to the node's rendezvous. */
  Link dialRendezvous(Deadline deadline) throws IOException;

  /** Opens one over a path of the caller's making, which is closed on failure. */
  Link dialRendezvous(Way way, Deadline deadline) throws IOException;

  /** Returns the driver through whose proxy or login the rendezvous is reached, if there is one. */
  Optional<String> gateway();

  /** Returns the address at which the rendezvous saw this node when it last registered. */
  InetAddress observedAddress();

  /** Opens the transport under a link to the rendezvous. */
  @FunctionalInterface
  interface Way {
    /** Opens a link to {@code address}, which is unresolved. */
    Link open(InetSocketAddress address) throws IOException;
  }
}
