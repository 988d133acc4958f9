package io.weft.support.flow;

import io.weft.spi.Link;
import io.weft.spi.Watch;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.EventLoop;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Runs a protocol on a link. The link is read continuously, and a caller of {@link #send} writes on
 * its own thread. The waiting, for input and for room, is done by an {@link EventLoop} if one waits
 * for the layers above, and otherwise by background threads.
 */
public final class Wire {
  /** The protocol at one end of a wire. No method but {@link #ended} may block. */
  public interface End {
    /**
     * Returns the next bytes to send, or null. The previous buffer has been sent and may be reused.
     */
    @Nullable ByteBuffer outgoing();

    /** Consumes all the bytes of one read. */
    void received(ByteBuffer bytes) throws IOException;

    /** Is called after each read. Returns whether there is now something to send. */
    boolean caughtUp();

    /** Is called on the wire's own thread when the input ends, with null after a clean end. */
    void ended(@Nullable IOException failure);
  }

  private final BlockingLink link;
  private final WireWriter writer;
  private final WireReader reader;

  /** Takes over {@code link}. The name is that of the layer. */
  public Wire(String name, Link link, End end) {
    this.link = new BlockingLink(link, "the path");
    this.writer = new WireWriter(name, this.link, end);
    this.reader = new WireReader(name, this.link, end, writer);
  }

  /** Starts reading, and sends what is pending. */
  public void start() {
    reader.start();
    send();
  }

  /**
   * Tries to read on this thread without waiting, and returns whether anything arrived. It is for a
   * caller that has run out of bytes and holds no lock of the {@link End}.
   */
  public boolean receive() {
    return reader.readOnCaller();
  }

  /** Says who waits for a layer above. The first event loop among them takes over the link. */
  public void awaitedBy(Watch watch) {
    EventLoop loop = EventLoop.of(watch);
    if (loop != null) {
      reader.offer(loop);
    }
  }

  /** Sends the pending bytes of the {@link End}, without waiting. */
  public void send() {
    writer.send();
  }

  /** As {@link #send}, but the link's event loop first does its other work, and so writes once. */
  public void sendSoon() {
    writer.sendSoon();
  }

  /**
   * Retries a blocked write, after an acknowledgement has shown that the link has room. Linux
   * reports a socket as writable only when a third of its buffer is free. If that buffer is no
   * larger than the TCP window, the socket has by then run out of bytes to send.
   */
  public void retryWrite() {
    writer.retry();
  }

  /** Closes so that the other end sees a clean end, if the link has room for that now. */
  public void finish() {
    link.finish();
  }

  public void close() {
    link.close();
  }
}
