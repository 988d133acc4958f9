package io.weft.internal.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.lifecycle.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;

/**
 * The file to which ssh appends its output. Every process that shares a login can read it, and
 * unlike with a pipe, an error is readable by the time a socket closes.
 */
final class SshLog implements Closeable {
  private static final int MAX_BYTES = 1 << 20;
  private static final int MAX_READ_BYTES = 64 * 1024;

  private final RandomAccessFile file;

  SshLog(Path path) throws IOException {
    file = new RandomAccessFile(path.toFile(), "rw");
  }

  /** Empties the file if it has grown too large, and returns where the next output will be. */
  synchronized long mark() throws IOException {
    if (file.length() > MAX_BYTES) {
      file.setLength(0);
    }
    return file.length();
  }

  /** Returns the output from a mark on, or the last of it. */
  synchronized SshOutput since(long mark) throws IOException {
    long end = file.length();
    byte[] bytes = new byte[Math.clamp(end < mark ? end : end - mark, 0, MAX_READ_BYTES)];
    file.seek(end - bytes.length);
    return new SshOutput(new String(bytes, 0, Math.max(0, file.read(bytes)), UTF_8));
  }

  @Override
  public synchronized void close() {
    Resources.closeQuietly(file);
  }
}
