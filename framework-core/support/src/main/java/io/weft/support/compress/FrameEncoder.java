package io.weft.support.compress;

import static io.weft.support.compress.Codec.MAX_BLOCK_BYTES;
import static io.weft.support.compress.FrameLayout.BLOCK_HEADER_BYTES;
import static io.weft.support.compress.FrameLayout.HEADER_BYTES;
import static io.weft.support.compress.FrameLayout.LEAD_BYTES;

import io.weft.spi.Link;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The writing half of a {@link CompressingLink}. Each write takes a whole frame or nothing: the
 * caller may end the stream after any write, and a header must not promise bytes that never come.
 */
final class FrameEncoder {
  /** Less than this fits any packet, so compressing it would only add delay. */
  private static final int MIN_BLOCK_BYTES = 256;

  /** One wasted block in 4 MiB is 1.6% of the data, and text is noticed again soon enough. */
  private static final int MAX_BACKOFF_BYTES = 4 << 20;

  /** A block must save a sixteenth of its size to be worth restoring. */
  private static final int MIN_SAVING_DIVISOR = 16;

  /** Up to here a copy costs less than a second system call. */
  private static final int MAX_COPIED_RUN_BYTES = 64 * 1024;

  private final Link below;
  private final Codec codec;
  private final CompressionPolicy policy;

  /** What was taken and not yet passed on, between position and limit. */
  private ByteBuffer held = ByteBuffer.allocate(0);

  private int backoffBytes;
  private int bytesUntilNextTry;
  private boolean endFrameDue;
  private boolean closeBelowDue;
  private boolean belowHoldsBack;

  FrameEncoder(Link below, Codec codec, CompressionPolicy policy) {
    this.policy = policy;
    this.below = below;
    this.codec = codec;
  }

  int write(ByteBuffer src) throws IOException {
    if (!push(held)) {
      return 0;
    }
    int start = src.position();
    if (!policy.allows()) {
      writeRun(src, codec.maxRunBytes());
    } else if (bytesUntilNextTry > 0 || src.remaining() < MIN_BLOCK_BYTES || !writeBlock(src)) {
      // A run may pass the next try by less than a block, which spares a short run for the rest.
      writeRun(src, Math.clamp(bytesUntilNextTry, MAX_BLOCK_BYTES, codec.maxRunBytes()));
    }
    return src.position() - start;
  }

  /** Returns false, having taken nothing, if the next bytes do not shrink. */
  private boolean writeBlock(ByteBuffer src) throws IOException {
    int plain = Math.min(src.remaining(), MAX_BLOCK_BYTES);
    held = FrameLayout.atLeast(BLOCK_HEADER_BYTES + codec.maxPackedBytes(plain), held);
    policy.packing();
    int packed = codec.compress(src, src.position(), plain, held, BLOCK_HEADER_BYTES);
    policy.packed(plain);
    if (packed > plain - plain / MIN_SAVING_DIVISOR) {
      backoffBytes = Math.clamp(2L * backoffBytes, plain, MAX_BACKOFF_BYTES);
      bytesUntilNextTry = backoffBytes;
      return false;
    }
    backoffBytes = 0;
    src.position(src.position() + plain);
    held.putInt(FrameLayout.header(FrameLayout.BLOCK, packed)).putInt(plain);
    push(held.position(0).limit(BLOCK_HEADER_BYTES + packed));
    return true;
  }

  private void writeRun(ByteBuffer src, int maxBytes) throws IOException {
    int run = Math.min(src.remaining(), maxBytes);
    policy.passed(run);
    bytesUntilNextTry = Math.max(0, bytesUntilNextTry - run);
    int lead = run <= MAX_COPIED_RUN_BYTES ? run : LEAD_BYTES - HEADER_BYTES;
    int limit = src.limit();
    src.limit(src.position() + run);
    try {
      held =
          FrameLayout.atLeast(HEADER_BYTES + lead, held)
              .putInt(FrameLayout.header(FrameLayout.RAW, run));
      FrameLayout.move(src, held, lead);
      if (push(held.flip())) {
        push(src);
      }
      if (src.hasRemaining()) {
        holdRest(src);
      }
    } finally {
      src.limit(limit);
    }
  }

  /** This copy is made only while the link below is full, when the writer would wait anyway. */
  private void holdRest(ByteBuffer run) {
    int total = held.remaining() + run.remaining();
    if (held.capacity() >= total) {
      held.compact();
    } else {
      held = FrameLayout.atLeast(total, held).put(held);
    }
    held.put(run).flip();
  }

  private boolean push(ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      boolean taken = below.write(bytes) > 0;
      policy.offered(taken);
      if (!taken) {
        return false;
      }
    }
    return true;
  }

  void queueEnd() {
    endFrameDue = true;
    closeBelowDue = true;
  }

  boolean flush() throws IOException {
    if (!push(held)) {
      return false;
    }
    if (endFrameDue) {
      endFrameDue = false;
      held =
          FrameLayout.atLeast(HEADER_BYTES, held)
              .putInt(FrameLayout.header(FrameLayout.END, 0))
              .flip();
      return flush();
    }
    if (closeBelowDue) {
      closeBelowDue = false;
      below.closeWrite();
    }
    belowHoldsBack = !below.flush();
    policy.offered(!belowHoldsBack);
    return !belowHoldsBack;
  }

  /** Returns whether a call makes progress whatever the link below does. */
  boolean ready() {
    return !held.hasRemaining() && !belowHoldsBack;
  }
}
