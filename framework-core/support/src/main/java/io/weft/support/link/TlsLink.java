package io.weft.support.link;

import io.weft.spi.Deadline;
import io.weft.spi.Direction;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;

/**
 * A link that runs TLS 1.3 over another link, with an {@link SSLEngine}. It takes large buffers
 * from a pool only while they hold data, so a server can have many thousands of idle links.
 */
public final class TlsLink extends FilterLink {
  private static final int HEADER_BYTES = 5;
  private static final int LENGTH_OFFSET = 3;
  private static final int FIRST_CONTENT_TYPE = 20;
  private static final int LAST_CONTENT_TYPE = 23;

  /** Records per call below: enough to share out a system call, and few enough for the cache. */
  private static final int BULK_RECORDS = 16;

  /** The longest record that TLS 1.2 allowed, which is no less than an engine asks room for. */
  private static final int LONGEST_RECORD_BYTES = HEADER_BYTES + (1 << 14) + 2048;

  /** Holds a small message, or a handshake's flight with a short chain. */
  private static final int SMALL_BYTES = 2048;

  private static final BufferPool POOL = new BufferPool(BULK_RECORDS * LONGEST_RECORD_BYTES);

  private final SSLEngine engine;
  private final int recordBytes;
  private final ByteBuffer nothing = ByteBuffer.allocate(0);

  // For the reader. The buffers hold their unread bytes between position and limit.
  private final ByteBuffer smallIn = ByteBuffer.allocate(SMALL_BYTES).flip();
  private ByteBuffer encryptedIn = smallIn;
  private ByteBuffer plainIn = nothing;
  private boolean bulkExpected;
  private boolean inputEnded;
  private long discardedBytes;

  /**
   * Guards the fields below, because after a key update the reader has to write. Nothing blocks
   * under it, so the reader never waits for a writer that waits for the peer.
   */
  private final Object output = new Object();

  private ByteBuffer encryptedOut = nothing;
  private boolean endQueued;

  /** Whether close_notify alone ends the stream, and the link below stays whole until it closes. */
  private volatile boolean endDeferred;

  private TlsLink(Link below, SSLEngine engine) {
    super(below);
    this.engine = engine;
    recordBytes = engine.getSession().getPacketBufferSize();
  }

  /** Performs the handshake over {@code below}, which it takes over and closes on failure. */
  public static TlsLink open(Link below, SSLEngine engine, Deadline deadline) throws IOException {
    TlsLink link = new TlsLink(below, engine);
    try (BlockingLink wire = new BlockingLink(below, "the TLS handshake")) {
      try {
        link.handshake(wire, deadline);
      } catch (SSLException e) {
        link.sendAlert(wire);
        throw e;
      }
      wire.detach();
      return link;
    }
  }

  private void handshake(BlockingLink wire, Deadline deadline) throws IOException {
    engine.beginHandshake();
    for (HandshakeStatus step;
        (step = engine.getHandshakeStatus()) != HandshakeStatus.NOT_HANDSHAKING; ) {
      switch (step) {
        case NEED_TASK -> engine.getDelegatedTask().run();
        case NEED_WRAP -> {
          do {
            encrypt(nothing);
          } while (engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP
              && encryptedOut.remaining() < recordBytes);
          wire.write(encryptedOut, deadline);
          returnOutput();
        }
        default -> {
          while (nextRecordBytes() == 0) {
            if (encryptedIn.remaining() == encryptedIn.capacity()) {
              // An unauthenticated peer may stall in this record, so it gets no pooled buffer.
              encryptedIn = ByteBuffer.allocate(recordBytes).put(encryptedIn).flip();
            }
            int count = wire.read(encryptedIn.compact(), deadline);
            encryptedIn.flip();
            if (count < 0) {
              throw new EOFException("the other end hung up during the TLS handshake");
            }
          }
          decryptToOwnBuffer();
        }
      }
    }
    if (inputEnded) {
      throw new EOFException("the other end gave up the TLS handshake");
    }
  }

  private void sendAlert(BlockingLink wire) {
    try {
      engine.closeOutbound();
      encrypt(nothing);
      wire.write(encryptedOut, Deadline.after(Duration.ofMillis(200)));
    } catch (IOException theHandshakesOwnFailureSaysMore) {
      // The alert is best effort.
    }
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    int start = dst.position();
    while (dst.hasRemaining()) {
      if (plainIn.hasRemaining()) {
        int count = Math.min(plainIn.remaining(), dst.remaining());
        dst.put(plainIn.array(), plainIn.position(), count);
        plainIn.position(plainIn.position() + count);
        continue;
      }
      if (inputEnded) {
        return dst.position() > start ? dst.position() - start : -1;
      }
      int size = nextRecordBytes();
      if (size == 0) {
        if (dst.position() > start || !fill()) {
          break;
        }
      } else if (dst.remaining() >= size) {
        decrypt(dst);
      } else {
        decryptToOwnBuffer();
      }
    }
    return dst.position() - start;
  }

  /** Returns the size of the next record, or 0 if it has not wholly arrived. */
  private int nextRecordBytes() throws SSLException {
    if (encryptedIn.remaining() < HEADER_BYTES) {
      return 0;
    }
    int type = encryptedIn.get(encryptedIn.position());
    int size = HEADER_BYTES + encryptedIn.getChar(encryptedIn.position() + LENGTH_OFFSET);
    if (type < FIRST_CONTENT_TYPE || type > LAST_CONTENT_TYPE || size > recordBytes) {
      throw new SSLException("the other end does not speak TLS");
    }
    return size <= encryptedIn.remaining() ? size : 0;
  }

  private boolean fill() throws IOException {
    if (!POOL.fits(encryptedIn)
        && (bulkExpected || encryptedIn.limit() == encryptedIn.capacity())) {
      encryptedIn = POOL.take().put(encryptedIn);
    } else if (encryptedIn.position() > 0) {
      encryptedIn.compact();
    } else {
      encryptedIn.position(encryptedIn.limit()).limit(encryptedIn.capacity());
    }
    int count;
    try {
      count = below.read(encryptedIn);
    } finally {
      encryptedIn.flip();
    }
    if (count < 0) {
      throw new EOFException("the path ended before the TLS stream did");
    }
    bulkExpected = count >= SMALL_BYTES;
    returnEmptyInput();
    return count > 0;
  }

  private void returnEmptyInput() {
    if (!encryptedIn.hasRemaining()) {
      POOL.give(encryptedIn);
      encryptedIn = smallIn.clear().flip();
    }
  }

  private void decryptToOwnBuffer() throws IOException {
    int size = nextRecordBytes();
    if (plainIn.capacity() < size) {
      plainIn = ByteBuffer.allocate(Math.clamp(2L * plainIn.capacity(), size, recordBytes));
    }
    try {
      decrypt(plainIn.clear());
    } finally {
      plainIn.flip();
    }
  }

  private void decrypt(ByteBuffer dst) throws IOException {
    SSLEngineResult result = engine.unwrap(encryptedIn, dst);
    returnEmptyInput();
    if (result.getStatus() == Status.CLOSED) {
      inputEnded = true;
    } else if (result.getStatus() != Status.OK) {
      throw new SSLException("a TLS record does not fit: " + result.getStatus());
    } else if (result.bytesConsumed() == 0) {
      serveEngine(result.getHandshakeStatus());
    }
  }

  /** The engine reads nothing more until it has answered a key update. */
  private void serveEngine(HandshakeStatus need) throws IOException {
    if (need == HandshakeStatus.NEED_TASK) {
      engine.getDelegatedTask().run();
      return;
    }
    synchronized (output) {
      encrypt(nothing);
      push();
    }
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    synchronized (output) {
      if (!push()) {
        return 0;
      }
      int start = src.position();
      int records = 0;
      do {
        encrypt(src);
      } while (src.hasRemaining() && ++records < BULK_RECORDS - 1);
      push();
      return src.position() - start;
    }
  }

  /** Appends one record to what waits to be sent. */
  private void encrypt(ByteBuffer src) throws SSLException {
    if (!POOL.fits(encryptedOut)) {
      encryptedOut = POOL.take().flip();
    } else if (encryptedOut.capacity() - encryptedOut.limit() < recordBytes
        && encryptedOut.compact().flip().capacity() - encryptedOut.limit() < recordBytes) {
      throw new SSLException("the other end asks for key updates and does not read them");
    }
    int unsent = encryptedOut.position();
    encryptedOut.position(encryptedOut.limit()).limit(encryptedOut.capacity());
    try {
      if (engine.wrap(src, encryptedOut).getStatus() != Status.OK && src.hasRemaining()) {
        throw new SSLException("the TLS stream is closed");
      }
    } finally {
      encryptedOut.flip().position(unsent);
    }
  }

  private boolean push() throws IOException {
    while (encryptedOut.hasRemaining()) {
      if (below.write(encryptedOut) == 0) {
        return false;
      }
    }
    returnOutput();
    return true;
  }

  private void returnOutput() {
    POOL.give(encryptedOut);
    encryptedOut = nothing;
  }

  @Override
  public boolean flush() throws IOException {
    synchronized (output) {
      if (!push()) {
        return false;
      }
      if (endQueued) {
        endQueued = false;
        below.closeWrite();
      }
      return below.flush();
    }
  }

  @Override
  public void closeWrite() throws IOException {
    synchronized (output) {
      engine.closeOutbound();
      while (!engine.isOutboundDone()) {
        encrypt(nothing);
      }
      endDeferred = below.deferEnd();
      endQueued = !endDeferred;
    }
  }

  /** The other end may have deferred its end too, so only its close_notify says that it is done. */
  @Override
  public boolean linger() throws IOException {
    while (endDeferred && !inputEnded && discardedBytes < SocketLink.MAX_DISCARDED_BYTES) {
      int size = nextRecordBytes();
      if (size > 0) {
        decryptToOwnBuffer();
        discardedBytes += size;
      } else if (!fill()) {
        return below.linger();
      }
    }
    return endDeferred || below.linger();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) throws IOException {
    if (direction == Direction.READ) {
      return plainIn.hasRemaining()
          || inputEnded
          || nextRecordBytes() > 0
          || below.ready(direction, watch);
    }
    synchronized (output) {
      return below.ready(direction, watch);
    }
  }
}
