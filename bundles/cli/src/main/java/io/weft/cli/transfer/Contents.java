package io.weft.cli.transfer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;

/** Copies, hashes and counts the contents of one transfer's files. */
final class Contents {
  /** Small enough to stay in a core's cache from the read, through the hash, to the write. */
  private static final int CHUNK_BYTES = 256 * 1024;

  /** Fills or empties all that remains of a buffer. */
  interface Step {
    void apply(ByteBuffer chunk) throws IOException;
  }

  private final long startNanos = System.nanoTime();
  private final ByteBuffer chunk = ByteBuffer.allocateDirect(CHUNK_BYTES);
  private final MessageDigest ofFile = sha256();
  private final MessageDigest ofAll = sha256();
  private final Progress progress;
  private final long totalBytes;
  private String lastDigest = "";
  private int files;
  private long bytes;

  Contents(long totalBytes, Progress progress) {
    this.totalBytes = totalBytes;
    this.progress = progress;
  }

  /** Copies one file, and returns its SHA-256 in hex. */
  String copy(long size, Step reader, Step writer) throws IOException {
    for (long left = size; left > 0; ) {
      int count = (int) Math.min(CHUNK_BYTES, left);
      reader.apply(chunk.clear().limit(count));
      ofFile.update(chunk.flip());
      writer.apply(chunk.rewind());
      left -= count;
      bytes += count;
      progress.advanced(bytes, totalBytes);
    }
    byte[] digest = ofFile.digest();
    ofAll.update(digest);
    files++;
    lastDigest = HexFormat.of().formatHex(digest);
    return lastDigest;
  }

  /** Ends the transfer. */
  Summary finish() {
    String checksum = files == 1 ? lastDigest : HexFormat.of().formatHex(ofAll.digest());
    return new Summary(files, bytes, checksum, Duration.ofNanos(System.nanoTime() - startNanos));
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JDK has SHA-256", e);
    }
  }
}
