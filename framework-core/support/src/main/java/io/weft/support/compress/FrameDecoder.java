package io.weft.support.compress;

import static io.weft.support.compress.Codec.MAX_BLOCK_BYTES;
import static io.weft.support.compress.FrameLayout.BLOCK_HEADER_BYTES;
import static io.weft.support.compress.FrameLayout.HEADER_BYTES;
import static io.weft.support.compress.FrameLayout.LEAD_BYTES;

import io.weft.spi.Link;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * The reading half of a {@link CompressingLink}. A read serves one frame at most, so a failure
 * never hides bytes that came before it. A bad frame stays unread, and fails every later read too.
 */
final class FrameDecoder {
  private final Link below;
  private final Codec codec;

  // Both hold their unread bytes between position and limit.
  private ByteBuffer framed = ByteBuffer.allocate(0);
  private ByteBuffer restored = ByteBuffer.allocate(0);

  /** How much to ask for when a header is due. Of a run, all that comes with it gets copied. */
  private int lookAheadBytes = HEADER_BYTES;

  private int runBytesLeft;
  private boolean ended;

  FrameDecoder(Link below, Codec codec) {
    this.below = below;
    this.codec = codec;
  }

  int read(ByteBuffer dst) throws IOException {
    while (!ready()) {
      if (runBytesLeft >= LEAD_BYTES && dst.remaining() >= LEAD_BYTES) {
        return readRunStraight(dst);
      }
      if (!fill()) {
        return 0;
      }
    }
    if (ended) {
      return -1;
    }
    if (restored.hasRemaining()) {
      return readRestored(dst);
    }
    if (runBytesLeft > 0) {
      return readRun(dst);
    }
    int header = framed.getInt(framed.position());
    if (!isValid(header)) {
      throw codec.corrupt("the frame header %08x is not valid".formatted(header));
    }
    return switch (FrameLayout.kind(header)) {
      case FrameLayout.RAW -> startRun(FrameLayout.length(header), dst);
      case FrameLayout.BLOCK -> readBlock(FrameLayout.length(header), dst);
      default -> readEnd();
    };
  }

  /** Returns whether a read gives bytes, the end or a failure without the link below. */
  boolean ready() {
    return ended || restored.hasRemaining() || framed.remaining() >= bytesNeeded();
  }

  private int bytesNeeded() {
    if (runBytesLeft > 0) {
      return 1;
    }
    if (framed.remaining() < HEADER_BYTES) {
      return HEADER_BYTES;
    }
    int header = framed.getInt(framed.position());
    if (!isValid(header)) {
      return HEADER_BYTES;
    }
    return switch (FrameLayout.kind(header)) {
      case FrameLayout.RAW -> HEADER_BYTES + 1;
      case FrameLayout.BLOCK -> BLOCK_HEADER_BYTES + FrameLayout.length(header);
      default -> HEADER_BYTES;
    };
  }

  private boolean isValid(int header) {
    int length = FrameLayout.length(header);
    return switch (FrameLayout.kind(header)) {
      case FrameLayout.RAW -> length > 0 && length <= codec.maxRunBytes();
      case FrameLayout.BLOCK -> length > 0 && length < MAX_BLOCK_BYTES;
      case FrameLayout.END -> length == 0;
      default -> false;
    };
  }

  private int startRun(int length, ByteBuffer dst) {
    framed.position(framed.position() + HEADER_BYTES);
    runBytesLeft = length;
    lookAheadBytes = Math.min(lookAheadBytes, LEAD_BYTES);
    return readRun(dst);
  }

  private int readRun(ByteBuffer dst) {
    int count = Math.min(runBytesLeft, Math.min(framed.remaining(), dst.remaining()));
    runBytesLeft -= count;
    return FrameLayout.move(framed, dst, count);
  }

  private int readRunStraight(ByteBuffer dst) throws IOException {
    int limit = dst.limit();
    dst.limit(dst.position() + Math.min(runBytesLeft, dst.remaining()));
    try {
      int count = readBelow(dst);
      runBytesLeft -= count;
      return count;
    } finally {
      dst.limit(limit);
    }
  }

  private int readBlock(int packed, ByteBuffer dst) throws IOException {
    int plain = framed.getInt(framed.position() + HEADER_BYTES);
    if (plain <= packed || plain > MAX_BLOCK_BYTES) {
      throw codec.corrupt(
          "a block of %s bytes claims to hold %s; expected more, up to %s"
              .formatted(packed, Integer.toUnsignedString(plain), MAX_BLOCK_BYTES));
    }
    int start = framed.position() + BLOCK_HEADER_BYTES;
    if (dst.remaining() >= plain) {
      codec.decompress(framed, start, packed, dst, dst.position(), plain);
      framed.position(start + packed);
      dst.position(dst.position() + plain);
      return plain;
    }
    // At its limit until it is filled, so that a failure leaves nothing to read.
    restored = FrameLayout.atLeast(plain, restored).limit(plain).position(plain);
    codec.decompress(framed, start, packed, restored, 0, plain);
    framed.position(start + packed);
    restored.position(0);
    return readRestored(dst);
  }

  private int readRestored(ByteBuffer dst) {
    return FrameLayout.move(restored, dst, Math.min(restored.remaining(), dst.remaining()));
  }

  private int readEnd() throws ProtocolException {
    if (framed.remaining() > HEADER_BYTES) {
      throw codec.corrupt("bytes follow its end");
    }
    ended = true;
    return -1;
  }

  /** Reads what the next step needs and what may follow, and tells whether anything came. */
  private boolean fill() throws IOException {
    int wanted = Math.max(bytesNeeded(), lookAheadBytes);
    if (framed.capacity() < wanted) {
      framed = FrameLayout.atLeast(wanted, framed).put(framed);
    } else if (framed.position() > 0) {
      framed.compact();
    } else {
      framed.position(framed.limit());
    }
    framed.limit(Math.min(framed.capacity(), Math.max(wanted, LEAD_BYTES)));
    try {
      int count = readBelow(framed);
      if (!framed.hasRemaining()) {
        lookAheadBytes = Math.min(2 * framed.limit(), MAX_BLOCK_BYTES);
      }
      return count > 0;
    } finally {
      framed.flip();
    }
  }

  private int readBelow(ByteBuffer dst) throws IOException {
    int count = below.read(dst);
    if (count < 0) {
      throw new EOFException("the path ended before the " + codec.name() + " stream did");
    }
    return count;
  }
}
