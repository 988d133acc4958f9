package io.weft.cli.transfer;

import io.weft.cli.transfer.ContentCopier.ChunkStep;
import io.weft.cli.transfer.TransferMessage.Extent;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** Encodes and decodes a file's contents as runs of data and holes, which stand for zeros. */
final class Extents {
  /** The smallest hole, which is the block size of most file systems. */
  static final int BLOCK_BYTES = 4096;

  private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(ContentCopier.CHUNK_BYTES);

  private Extents() {}

  /** Sends a file's chunks. */
  static final class Encoder implements ChunkStep {
    private final TransferChannel channel;
    private final boolean sparse;
    private long offset;

    /** Takes whether blocks of zeros become holes, and the offset of the first chunk. */
    Encoder(TransferChannel channel, boolean sparse, long offset) {
      this.channel = channel;
      this.sparse = sparse;
      this.offset = offset;
    }

    @Override
    public void apply(ByteBuffer chunk) throws IOException {
      while (chunk.hasRemaining()) {
        boolean hole = sparse && isZero(block(chunk, 0));
        int length = sparse ? 0 : chunk.remaining();
        while (length < chunk.remaining() && isZero(block(chunk, length)) == hole) {
          length += block(chunk, length).remaining();
        }
        ByteBuffer run = take(chunk, length);
        channel.write(new Extent(length, hole));
        if (!hole) {
          channel.write(run);
        }
        offset += length;
      }
    }

    /** Returns the part of a chunk from that many bytes on to the end of the file's block. */
    private ByteBuffer block(ByteBuffer chunk, int from) {
      int toBoundary = BLOCK_BYTES - Math.floorMod(offset + from, BLOCK_BYTES);
      return chunk.slice(chunk.position() + from, Math.min(toBoundary, chunk.remaining() - from));
    }

    private static boolean isZero(ByteBuffer block) {
      return block.mismatch(ZEROS.slice(0, block.remaining())) < 0;
    }
  }

  /** Fills a chunk from the channel, and appends it to a file. No extent spans two chunks. */
  static void decode(TransferChannel channel, ByteBuffer chunk, PartialFile file)
      throws IOException {
    while (chunk.hasRemaining()) {
      Extent extent = channel.read().as(Extent.class);
      if (extent.bytes() <= 0 || extent.bytes() > chunk.remaining()) {
        throw new ProtocolException(
            "an extent has " + extent.bytes() + " bytes, and " + chunk.remaining() + " are due");
      }
      ByteBuffer run = take(chunk, (int) extent.bytes());
      if (extent.hole()) {
        run.put(ZEROS.slice(0, run.remaining()));
        file.skip(extent.bytes());
      } else {
        channel.readFully(run);
        file.write(run.flip());
      }
    }
  }

  private static ByteBuffer take(ByteBuffer chunk, int length) {
    ByteBuffer run = chunk.slice(chunk.position(), length);
    chunk.position(chunk.position() + length);
    return run;
  }
}
