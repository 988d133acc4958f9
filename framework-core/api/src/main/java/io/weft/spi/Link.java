package io.weft.spi;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * One layer's end of a reliable, ordered, two-way byte stream. No method blocks: the runtime builds
 * blocking calls and polling from these, so a layer is written once and serves both.
 *
 * <p><b>Threads.</b> There is one reader ({@link #read}, {@link #linger}, {@link #ready} for {@code
 * READ}) and one writer ({@link #write}, {@link #flush}, {@link #closeWrite}, {@link #ready} for
 * {@code WRITE}) at a time, and the two may run at once. {@link #close} is called once, while no
 * other call runs, and nothing is called after it. A layer owes the same to the links below it.
 *
 * <p><b>Buffers</b> stay the caller's. They may be heap or direct, and those written may be
 * read-only. A link moves the position, leaves the limit as it found it, and keeps no reference.
 *
 * <p><b>Failure.</b> An {@link IOException} means that this direction is broken for good.
 */
public interface Link extends Closeable {
  /**
   * Reads what has arrived into {@code dst}, which has room for at least one byte.
   *
   * @return the number of bytes read; 0 if there are none yet; -1 if, and only if, the peer called
   *     {@link #closeWrite} and everything before that has been read
   */
  int read(ByteBuffer dst) throws IOException;

  /**
   * Takes bytes from {@code src}, which has at least one, and sends them as far as it can. What it
   * took but could not pass on is sent by later calls of this method or {@link #flush}.
   *
   * @return the number of bytes taken; 0 if there is no room
   */
  int write(ByteBuffer src) throws IOException;

  /**
   * Passes on what this layer and those below it hold back.
   *
   * @return true if the peer can now read all that was written with no further call here
   */
  boolean flush() throws IOException;

  /** Queues the clean end of the stream, which {@link #flush} sends. Called at most once. */
  void closeWrite() throws IOException;

  /**
   * Is tried before {@link #closeWrite} by a layer that marks the end of the stream in its own
   * bytes. Some proxies close both directions when one ends, so a link that may cross one leaves
   * its own end until {@link #close}.
   *
   * @return true if {@code close} will now deliver what was flushed and then end the stream. The
   *     caller goes on writing and reading, does not call {@code closeWrite}, and discards input
   *     itself, since {@link #linger} no longer does.
   */
  default boolean deferEnd() throws IOException {
    return false;
  }

  /**
   * Tells whether a call in that direction may make progress now. It is asked after such a call
   * made none, or instead of one. A wrong yes costs a call. After a no the link must have told
   * {@code watch} how to learn of a change, at least when {@link Watch#sleeping} is true. An ended
   * or broken link is ready.
   */
  boolean ready(Direction direction, Watch watch) throws IOException;

  /**
   * Discards input and tells whether {@link #close} would now lose nothing that was flushed. It is
   * called instead of {@link #read}, for a bounded time, on a link that carries no connection, such
   * as that of a control channel. A connection waits for the peer's acknowledgement instead.
   */
  default boolean linger() throws IOException {
    return true;
  }

  /**
   * Tells whether the peer's end of this layer has acknowledged all that was flushed, including the
   * end of the stream if that was. A connection that is being closed asks, and no other call runs
   * meanwhile. A layer without acknowledgements keeps the default, and the runtime then gets one
   * from the peer's node.
   *
   * @throws IOException if the acknowledgement can no longer come
   */
  default boolean confirmed() throws IOException {
    return false;
  }

  /**
   * Tells whether {@link #confirmed} at the other end sees every byte that this end has read, even
   * after this end has closed or died. The runtime then sends no acknowledgements of its own unless
   * it is asked. It is false for a filter, whose bytes are not those of the link below.
   */
  default boolean confirmsReads() {
    return false;
  }

  /**
   * Releases this link and those below it, at once. Unless the end of the stream has been flushed,
   * the peer's reads fail, after the bytes that have been {@link #confirmed}.
   */
  @Override
  void close();
}
