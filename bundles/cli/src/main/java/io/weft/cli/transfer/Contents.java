package io.weft.cli.transfer;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Copies, hashes and counts the contents of one transfer's files. Another thread hashes each full
 * chunk while this one writes it and reads the next.
 */
final class Contents {
  private static final int CHUNK_BYTES = 1 << 20;

  /** Fills or empties all that remains of a buffer. */
  interface Step {
    void apply(ByteBuffer chunk) throws IOException;
  }

  private final long startNanos = System.nanoTime();
  private final ByteBuffer[] chunks = new ByteBuffer[2];
  private final MessageDigest ofFile = sha256();
  private final MessageDigest ofAll = sha256();
  private final Progress progress;
  private final long totalBytes;
  private @Nullable Thread hashing;
  private String lastDigest = "";
  private int files;
  private long bytes;

  Contents(long totalBytes, Progress progress) {
    this.totalBytes = totalBytes;
    this.progress = progress;
    for (int i = 0; i < chunks.length; i++) {
      chunks[i] = ByteBuffer.allocateDirect((int) Math.min(CHUNK_BYTES, totalBytes));
    }
  }

  /** Copies one file, and returns its SHA-256 in hex. */
  String copy(long size, Step reader, Step writer) throws IOException {
    long left = size;
    for (int turn = 0; left > 0; turn ^= 1) {
      int count = (int) Math.min(CHUNK_BYTES, left);
      ByteBuffer chunk = chunks[turn].clear().limit(count);
      reader.apply(chunk);
      hash(chunk.flip().duplicate());
      writer.apply(chunk);
      left -= count;
      bytes += count;
      progress.advanced(bytes, totalBytes);
    }
    awaitHash();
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

  private void hash(ByteBuffer chunk) throws InterruptedIOException {
    awaitHash();
    if (chunk.remaining() < CHUNK_BYTES) {
      ofFile.update(chunk);
    } else {
      hashing = Thread.startVirtualThread(() -> ofFile.update(chunk));
    }
  }

  private void awaitHash() throws InterruptedIOException {
    try {
      if (hashing != null) {
        hashing.join();
        hashing = null;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JDK has SHA-256", e);
    }
  }
}
