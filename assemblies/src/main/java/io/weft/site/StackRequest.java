package io.weft.site;

import io.weft.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * The peer and the service for which a stack is needed. Rules are matched against it.
 *
 * @param peer the other end, whichever end asked
 * @param service the service of a data connection, or null for the control channel
 * @param locality where the peer was when the request was made
 */
public record StackRequest(NodeName peer, @Nullable String service, Locality locality) {
  /** Makes one for a peer of which only the name is known. */
  public StackRequest(NodeName peer, @Nullable String service) {
    this(peer, service, Locality.ROUTED);
  }
}
