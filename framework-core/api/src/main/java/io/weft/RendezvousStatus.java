package io.weft;

import java.time.Instant;
import java.util.Optional;

/**
 * The state of a node's connection to its rendezvous.
 *
 * @param server the {@code HOST:PORT} of the server that the node uses, or last reached
 * @param assembly the stack that leads there, such as {@code tls/tcp} or {@code tls/ssh}
 * @param since when this state began
 * @param problem why the node is not connected
 * @param loginRefused whether the problem is that a gateway has refused a login
 */
public record RendezvousStatus(
    State state,
    String server,
    String assembly,
    Instant since,
    Optional<String> problem,
    boolean loginRefused) {
  /** Whether the node is registered. If it is not, it keeps trying. */
  public enum State {
    /** It is registered. */
    CONNECTED,
    /** The server cannot be reached. */
    RECONNECTING,
    /** A login, the ticket or the name was refused, which a person may have to put right. */
    REFUSED
  }
}
