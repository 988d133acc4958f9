package io.weft;

import java.util.Optional;

/**
 * One way in which a node is in touch with a peer.
 *
 * @param peer its {@code NAME.SITE}
 * @param service that of the connections, or none for the control channel
 * @param assembly the stack that is in use now
 * @param outgoing how many such connections this node has opened, and still has
 * @param incoming how many the peer has
 */
public record PeerPath(
    String peer, Optional<String> service, String assembly, int outgoing, int incoming) {
  /** Returns the name of the component at the bottom of the stack. */
  public String driver() {
    return assembly.substring(assembly.lastIndexOf('/') + 1).split(":", -1)[0];
  }
}
