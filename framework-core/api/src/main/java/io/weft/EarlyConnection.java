package io.weft;

/**
 * A connection from {@link Node#connectEarly}, which can be written before the peer has answered.
 * If the peer refuses it, or does not answer in time, its reads and writes fail with the reason.
 */
public interface EarlyConnection {
  /** What the peer has said. */
  enum Answer {
    /** Nothing. If the connection breaks now, the service may or may not have read some bytes. */
    PENDING,
    ACCEPTED,
    /** The service has seen nothing, so the bytes can be sent again on another connection. */
    REFUSED
  }

  /** Returns the connection. */
  Connection connection();

  /**
   * Returns the answer so far. A refusal shows here before it makes a call fail. Once this has
   * returned one, {@link Node#close} does not report the written bytes as lost.
   */
  Answer answer();
}
