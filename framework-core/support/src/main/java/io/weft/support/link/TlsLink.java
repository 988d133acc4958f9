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
 * TLS 1.3 records over another link. It borrows large buffers only while bytes are in them, so a
 * server can hold many thousands.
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
  private ByteBuffer sealedIn = smallIn;
  private ByteBuffer plainIn = nothing;
  private boolean bulkExpected;
  private boolean inputEnded;
  private long discardedBytes;

  /**
   * Guards the fields below, because after a key update the reader has to write. Nothing blocks
   * under it, so the reader never waits for a writer that waits for the peer.
   */
  private final Object output = new Object();

  private ByteBuffer sealedOut = nothing;
  private boolean endQueued;

  /** Whether close_notify alone ends the stream, and the link below stays whole until it closes. */
  private volatile boolean endDeferred;

  private TlsLink(Link below, SSLEngine engine) {
    super(below);
    this.engine = engine;
    recordBytes = engine.getSession().getPacketBufferSize();
  }

  /** Shakes hands over {@code below}, which it takes over and closes on failure. */
  public static TlsLink open(Link below, SSLEngine engine, Deadline deadline) throws IOException {
    TlsLink link = new TlsLink(below, engine);
    try (BlockingLink wire = new BlockingLink(below, "the TLS handshake")) {
      try {
        link.shakeHands(wire, deadline);
      } catch (SSLException e) {
        link.sendAlert(wire);
        throw e;
      }
      wire.detach();
      return link;
    }
  }

  private void shakeHands(BlockingLink wire, Deadline deadline) throws IOException {
    engine.beginHandshake();
    for (HandshakeStatus step;
        (step = engine.getHandshakeStatus()) != HandshakeStatus.NOT_HANDSHAKING; ) {
      switch (step) {
        case NEED_TASK -> engine.getDelegatedTask().run();
        case NEED_WRAP -> {
          do {
            seal(nothing);
          } while (engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP
              && sealedOut.remaining() < recordBytes);
          wire.write(sealedOut, deadline);
          returnOutput();
        }
        default -> {
          while (nextRecordBytes() == 0) {
            if (sealedIn.remaining() == sealedIn.capacity()) {
              // No bulk buffer for a stranger, who may stop in the middle of this record.
              sealedIn = ByteBuffer.allocate(recordBytes).put(sealedIn).flip();
            }
            int count = wire.read(sealedIn.compact(), deadline);
            sealedIn.flip();
            if (count < 0) {
              throw new EOFException("the other end hung up during the TLS handshake");
            }
          }
          unsealToOwnBuffer();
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
      seal(nothing);
      wire.write(sealedOut, Deadline.after(Duration.ofMillis(200)));
    } catch (IOException theHandshakesOwnFailureSaysMore) {
      // The alert is a courtesy.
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
        unseal(dst);
      } else {
        unsealToOwnBuffer();
      }
    }
    return dst.position() - start;
  }

  /** Returns the size of the next record, or 0 if it has not wholly arrived. */
  private int nextRecordBytes() throws SSLException {
    if (sealedIn.remaining() < HEADER_BYTES) {
      return 0;
    }
    int type = sealedIn.get(sealedIn.position());
    int size = HEADER_BYTES + sealedIn.getChar(sealedIn.position() + LENGTH_OFFSET);
    if (type < FIRST_CONTENT_TYPE || type > LAST_CONTENT_TYPE || size > recordBytes) {
      throw new SSLException("the other end does not speak TLS");
    }
    return size <= sealedIn.remaining() ? size : 0;
  }

  private boolean fill() throws IOException {
    if (!POOL.fits(sealedIn) && (bulkExpected || sealedIn.limit() == sealedIn.capacity())) {
      sealedIn = POOL.take().put(sealedIn);
    } else if (sealedIn.position() > 0) {
      sealedIn.compact();
    } else {
      sealedIn.position(sealedIn.limit()).limit(sealedIn.capacity());
    }
    int count;
    try {
      count = below.read(sealedIn);
    } finally {
      sealedIn.flip();
    }
    if (count < 0) {
      throw new EOFException("the path ended before the TLS stream did");
    }
    bulkExpected = count >= SMALL_BYTES;
    returnEmptyInput();
    return count > 0;
  }

  private void returnEmptyInput() {
    if (!sealedIn.hasRemaining()) {
      POOL.give(sealedIn);
      sealedIn = smallIn.clear().flip();
    }
  }

  private void unsealToOwnBuffer() throws IOException {
    int size = nextRecordBytes();
    if (plainIn.capacity() < size) {
      plainIn = ByteBuffer.allocate(Math.clamp(2L * plainIn.capacity(), size, recordBytes));
    }
    try {
      unseal(plainIn.clear());
    } finally {
      plainIn.flip();
    }
  }

  private void unseal(ByteBuffer dst) throws IOException {
    SSLEngineResult result = engine.unwrap(sealedIn, dst);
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
      seal(nothing);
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
        seal(src);
      } while (src.hasRemaining() && ++records < BULK_RECORDS - 1);
      push();
      return src.position() - start;
    }
  }

  /** Appends one record to what waits to be sent. */
  private void seal(ByteBuffer src) throws SSLException {
    if (!POOL.fits(sealedOut)) {
      sealedOut = POOL.take().flip();
    } else if (sealedOut.capacity() - sealedOut.limit() < recordBytes
        && sealedOut.compact().flip().capacity() - sealedOut.limit() < recordBytes) {
      throw new SSLException("the other end asks for key updates and does not read them");
    }
    int unsent = sealedOut.position();
    sealedOut.position(sealedOut.limit()).limit(sealedOut.capacity());
    try {
      if (engine.wrap(src, sealedOut).getStatus() != Status.OK && src.hasRemaining()) {
        throw new SSLException("the TLS stream is closed");
      }
    } finally {
      sealedOut.flip().position(unsent);
    }
  }

  private boolean push() throws IOException {
    while (sealedOut.hasRemaining()) {
      if (below.write(sealedOut) == 0) {
        return false;
      }
    }
    returnOutput();
    return true;
  }

  private void returnOutput() {
    POOL.give(sealedOut);
    sealedOut = nothing;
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
        seal(nothing);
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
        unsealToOwnBuffer();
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
