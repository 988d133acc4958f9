package io.weft;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A reliable two-way byte stream to an authenticated node. It behaves as a socket does, except that
 * a broken connection always throws and never looks like a clean end.
 *
 * <p>One thread can read while another writes; further callers wait their turn. An interrupt ends a
 * blocked call with {@link InterruptedIOException}, and a timeout with {@link
 * SocketTimeoutException}. After either the connection is still usable, and the buffer's position
 * tells what was transferred. Closing ends blocked calls with {@link ClosedChannelException}. A
 * fabric may be sending a large direct buffer in place, if no write timeout is set. An interrupt
 * then takes effect once the peer's process has taken that part, or has been found dead.
 */
public interface Connection extends ByteChannel {
  /** Returns the peer's authenticated {@code NAME.SITE}. */
  String peer();

  /** Returns the {@linkplain Node#owner owner} of the peer's ticket. */
  String peerOwner();

  /**
   * Returns the ID of the issued ticket that the peer holds or has derived its own from. A peer can
   * take many names but not change this, so count its share of a limit under it.
   */
  String peerTicket();

  /** Returns the certificates with which the peer proved its name, its own first. */
  List<X509Certificate> peerChain();

  /** Returns the service that was connected to. */
  String service();

  /** Returns the stack now in use, in the short form. Below {@code resume} it can change. */
  String assembly();

  /** Returns the stack of the control channel over which this connection was negotiated. */
  String controlAssembly();

  /**
   * Completes when the race that opened this connection has settled, within about 4 seconds. A
   * connection does not wait for a better path that is slow to open, so unless it has {@code
   * resume} it may stay on a worse one than those made afterwards. At the accepting end the choice
   * is this connection's own stack.
   */
  CompletableFuture<Choice> settled();

  /** Returns the assemblies that this end tried and did not use, in order of preference. */
  List<Attempt> losers();

  /**
   * Waits for at least one byte, unless {@code dst} is full.
   *
   * @return the number of bytes read, or -1 once the peer has closed or shut down its output
   */
  @Override
  int read(ByteBuffer dst) throws IOException;

  /** Writes all of {@code src}. There is nothing to flush afterwards. */
  @Override
  int write(ByteBuffer src) throws IOException;

  /** Reads without blocking: as {@link #read}, but returns 0 if nothing has arrived. */
  int tryRead(ByteBuffer dst) throws IOException;

  /**
   * Writes what fits, without blocking. A layer may hold back the last of it, so call {@link
   * #tryFlush} until it returns true.
   *
   * @return the number of bytes taken
   */
  int tryWrite(ByteBuffer src) throws IOException;

  /** Sends what {@link #tryWrite} held back, without blocking, and tells whether all is sent. */
  boolean tryFlush() throws IOException;

  /** Ends the output without blocking. {@link #tryFlush} tells when the end has been sent. */
  void tryShutdownOutput() throws IOException;

  /**
   * Reads in the background, after the reads asked for before. The buffer is Weft's until the
   * future completes. Cancelling the future does not stop the read; closing the connection does.
   */
  CompletableFuture<Integer> readAsync(ByteBuffer dst);

  /**
   * Writes all of {@code src} in the background, in order, as {@link #readAsync} reads. A failure,
   * even a timeout, aborts the connection, because the writes behind it would leave a hole.
   */
  CompletableFuture<Integer> writeAsync(ByteBuffer src);

  /** Returns an unbuffered stream over {@link #read}. Closing it closes the connection. */
  InputStream inputStream();

  /** Returns an unbuffered stream over {@link #write}. Closing it closes the connection. */
  OutputStream outputStream();

  /** Limits how long a read waits for a byte. Zero, the default, is no limit. */
  void setReadTimeout(Duration timeout);

  /** Limits how long a write waits without progress. Zero, the default, is no limit. */
  void setWriteTimeout(Duration timeout);

  /** Gives the peer a clean end after what was written. Reading goes on. */
  void shutdownOutput() throws IOException;

  /** Closes at once. What was written may be lost, and the peer's calls throw. */
  void abort();

  /**
   * Closes without waiting for the peer, which reads all that was written and then a clean end,
   * even if the node is closed next. If that fails, {@link #delivered} or {@link Node#close} says
   * so. If a write is under way, or the last one ended early, the peer gets an error instead.
   */
  @Override
  void close();

  /**
   * Makes this connection end as a TCP socket does, for an adapter whose protocol expects that. If
   * it is open when the process exits, the peer reads a clean end and not an error. Bytes that
   * arrive after the peer has closed its end are not reported by {@link Node#close}; other losses
   * are, even if {@link #delivered} was called.
   */
  void useSocketSemantics();

  /**
   * Completes after this end has been closed. It is true once the peer's node has acknowledged all
   * that was written, whether or not its application has read it yet. It is false after {@link
   * #abort}, or if the peer closes or dies first, or makes no progress for 30 seconds plus the
   * patience of {@code resume}. Calling this takes over the duty to report a failure that comes
   * before {@link Node#close} is called. What depends on the future may run on a thread that serves
   * other connections, and must not block.
   */
  CompletableFuture<Boolean> delivered();
}
