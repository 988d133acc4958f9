package io.weft.spi;

import java.io.IOException;
import java.util.function.Consumer;

/**
 * Lets the runtime negotiate connections on a shared link itself, so that a new one needs no thread
 * and its first bytes need not wait for an answer. The object that a layer makes in {@link
 * Setup#shareBelow} may implement it.
 *
 * <p>Such a layer opens as a {@linkplain Trait#PROMPT prompt} driver does, once it has that object:
 * its initiator sends one message and waits for none, and its acceptor needs that message alone. It
 * drops what arrives for a stream that the acceptor has not opened. So unless {@link Setup#inBand},
 * its initiator holds its bytes until the acceptor has opened the stream.
 */
public interface Multiplexer {
  /** The largest message that {@link #send} takes. */
  int MAX_MESSAGE_BYTES = 32 * 1024;

  /**
   * Sends a message to the other end's runtime, without waiting. Messages arrive in order, and each
   * before anything that a stream sends later. Any thread may call it, and so may the receiver.
   *
   * @throws IOException if the link has failed, or too many messages are unsent
   */
  void send(byte[] message) throws IOException;

  /**
   * Sets the receiver of the other end's messages, which is called once, before any can come.
   *
   * @param receiver runs on whichever thread reads the link, before the bytes behind the message
   *     are looked at. It does not wait, and it may open, write to and close streams.
   */
  void receiveWith(Consumer<byte[]> receiver);
}
