package io.weft.support.flow;

import io.weft.spi.Link;
import io.weft.spi.Watch;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The byte stream below a multiplexer. Input is passed up on the thread that reads the path, and
 * output is written straight into the send buffer, so neither is queued between the two layers.
 *
 * <p>No method blocks, and any thread may call them at any time, even after the end. The client
 * calls {@link #room} and {@link #put} from one thread at a time, and may hold its own locks for
 * them. It calls {@link #send} and {@link #sendSoon} with no lock held.
 */
public interface FrameTransport {
  /** The layer above. No method but {@link #ended} may block. */
  interface Client {
    /**
     * Consumes all of {@code bytes}. Calls come one at a time, never from inside a call of the
     * client's, except {@link #start}. A failure ends the stream.
     */
    void received(ByteBuffer bytes) throws IOException;

    /** Puts frames that have waited for room. It is called before each write to the path. */
    void refill();

    /** Returns whether any frame waits for room. */
    boolean awaitsRoom();

    /** Is called once when the stream ends, with null after a clean end. */
    void ended(@Nullable IOException failure);
  }

  /** A link that has a send buffer and a reader already, and lets a multiplexer share them. */
  interface Provider {
    /**
     * Returns the transport, which replaces this link's reads and writes.
     *
     * @param outer this link as the client got it, which the transport closes
     */
    FrameTransport transport(Link outer, Client client);
  }

  /** Takes over {@code link}. The name is that of the client's layer. */
  static FrameTransport over(Link link, String name, Client client) {
    return BlockingLink.unwrap(link, Provider.class)
        .map(provider -> provider.transport(link, client))
        .orElseGet(() -> new BufferedTransport(link, name, client));
  }

  /** Starts the calls to the client. */
  void start();

  /** Returns how many bytes may be {@linkplain #put put} from now on. */
  int room();

  /**
   * Queues all of {@code head} and {@code count} bytes of {@code body}, or throws and queues none.
   */
  void put(ByteBuffer head, ByteBuffer body, int count);

  /** As {@link Wire#send}. */
  void send();

  /** As {@link Wire#sendSoon}. */
  void sendSoon();

  /** As {@link Wire#awaitedBy}. */
  void awaitedBy(Watch watch);

  /** Closes the link at once. */
  void close();
}
