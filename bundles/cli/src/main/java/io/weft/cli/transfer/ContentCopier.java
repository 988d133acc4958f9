package io.weft.cli.transfer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.function.Supplier;

/** Copies, compares, hashes and counts the contents of one transfer's files. */
final class ContentCopier {
  /** How much is hashed between two messages, so that neither end times out. */
  static final int BLOCK_BYTES = 64 << 20;

  /** Small enough to stay in a core's cache from the read, through the hash, to the write. */
  static final int CHUNK_BYTES = 256 * 1024;

  /** Fills or empties all that remains of a buffer. */
  interface ChunkStep {
    void apply(ByteBuffer chunk) throws IOException;
  }

  /** Checks whether the other end's file starts with the same bytes. */
  interface Comparer {
    boolean matches(PrefixDigest mine) throws IOException;
  }

  /** The longest prefix that both ends have, and whether that is all that was compared. */
  record Match(PrefixDigest prefix, boolean complete) {}

  private final long startNanos = System.nanoTime();
  private final ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
  private final MessageDigest totalDigest = PrefixDigest.EMPTY.continuation();
  private final TransferListener progress;
  private final long totalBytes;
  private PrefixDigest last = PrefixDigest.EMPTY;
  private int files;
  private int unchangedFiles;
  private int links;
  private long fileBytes;
  private long copiedBytes;
  private long reusedBytes;

  ContentCopier(long totalBytes, TransferListener progress) {
    this.totalBytes = totalBytes;
    this.progress = progress;
  }

  /** Copies what a file has after {@code start}, and returns all of it. */
  PrefixDigest copy(PrefixDigest start, long size, ChunkStep reader, ChunkStep writer)
      throws IOException {
    reuse(start.bytes());
    ChunkStep counting =
        read -> {
          int count = read.remaining();
          writer.apply(read);
          copiedBytes += count;
          progress.advanced(reusedBytes + copiedBytes, totalBytes);
        };
    return extend(start, size, reader, counting);
  }

  /** Counts a file that the receiver has already. */
  void keep(PrefixDigest whole) {
    unchangedFiles++;
    reuse(whole.bytes());
    count(whole);
  }

  /**
   * Reads up to {@code length} bytes of a file, and calls the comparer after each block, or once
   * for an empty file. It stops at the first difference.
   */
  Match match(long length, ChunkStep reader, Comparer comparer) throws IOException {
    PrefixDigest agreed = PrefixDigest.EMPTY;
    do {
      long end = agreed.bytes() + Math.min(BLOCK_BYTES, length - agreed.bytes());
      PrefixDigest longer = extend(agreed, end, reader, _ -> {});
      if (!comparer.matches(longer)) {
        return new Match(agreed, false);
      }
      agreed = longer;
      progress.compared(reusedBytes + copiedBytes + agreed.bytes(), totalBytes);
    } while (agreed.bytes() < length);
    return new Match(agreed, true);
  }

  /** Counts a file that has arrived whole. */
  void count(PrefixDigest whole) {
    totalDigest.update(whole.digest());
    files++;
    fileBytes += whole.bytes();
    last = whole;
  }

  void countLink() {
    links++;
  }

  /** Returns the SHA-256 of the one file so far, or else of all the files' SHA-256 in turn. */
  String checksum() {
    return (files == 1 ? last : new PrefixDigest(0, totalDigest)).hex();
  }

  TransferSummary finish(int skipped) {
    Duration time = Duration.ofNanos(System.nanoTime() - startNanos);
    long reused = Math.min(reusedBytes, fileBytes);
    return new TransferSummary(
        files, unchangedFiles, links, skipped, fileBytes, reused, checksum(), time);
  }

  /** Returns a step that reads the next chunk, and throws that failure if the file ends early. */
  static ChunkStep reader(FileChannel file, Supplier<IOException> ended) {
    return chunk -> {
      while (chunk.hasRemaining()) {
        if (file.read(chunk) < 0) {
          throw ended.get();
        }
      }
    };
  }

  /** Reads up to {@code end}, and passes each chunk to the writer. It updates no counter. */
  PrefixDigest extend(PrefixDigest start, long end, ChunkStep reader, ChunkStep writer)
      throws IOException {
    MessageDigest digest = start.continuation();
    for (long left = end - start.bytes(); left > 0; left -= CHUNK_BYTES) {
      reader.apply(chunk.clear().limit((int) Math.min(CHUNK_BYTES, left)));
      digest.update(chunk.flip());
      writer.apply(chunk.rewind());
    }
    return new PrefixDigest(end, digest);
  }

  private void reuse(long bytes) {
    reusedBytes += bytes;
    progress.reused(reusedBytes);
  }
}
