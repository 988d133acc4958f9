package io.weft.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The standard error of one child process. It goes to an unlinked file, because a thread that read
 * a pipe could fall behind the one that reads the standard output.
 */
final class ErrorCapture {
  private static final int MAX_BYTES = 1 << 20;

  /** Open while the process runs. */
  private @Nullable RandomAccessFile file;

  private String afterExit = "";

  /** Starts the process. Nothing is captured if the builder sends the errors elsewhere. */
  synchronized Process start(ProcessBuilder builder) throws IOException {
    if (!builder.redirectError().equals(Redirect.PIPE)) {
      return builder.start();
    }
    Path path = Files.createTempFile("weft-lab-", ".err");
    try {
      file = new RandomAccessFile(path.toFile(), "r");
      Process process = builder.redirectError(Redirect.appendTo(path.toFile())).start();
      var _ = process.onExit().thenRun(this::release);
      return process;
    } catch (IOException e) {
      release();
      throw e;
    } finally {
      builder.redirectError(Redirect.PIPE);
      Files.delete(path);
    }
  }

  /** Returns the last mebibyte of what the process has written. */
  synchronized String text() {
    if (file == null) {
      return afterExit;
    }
    try {
      long length = file.length();
      byte[] tail = new byte[(int) Math.min(length, MAX_BYTES)];
      file.seek(length - tail.length);
      file.readFully(tail);
      return new String(tail, UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private synchronized void release() {
    try (var _ = file) {
      afterExit = text();
      file = null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
