package io.weft.cli.jvm;

import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Merges the ranks' output line by line, without changing any bytes. */
final class RankOutput {
  /** A longer line goes out in pieces, between which another rank's may come. */
  static final int MAX_LINE_BYTES = 4 << 20;

  private static final int READ_BYTES = 8192;

  /** A pipe that is idle this long after its rank has ended is held open by a child process. */
  private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(1);

  private final Sink out;
  private final Sink err;
  private final Consumer<IOException> onFailure;
  private final List<LineCopier> copiers = new CopyOnWriteArrayList<>();

  /** Covers both sinks, which may be one pipe. */
  private final Object writing = new Object();

  RankOutput(OutputStream out, OutputStream err, Consumer<IOException> onFailure) {
    this.out = new Sink(out);
    this.err = new Sink(err);
    this.onFailure = onFailure;
  }

  void forward(InputStream output, InputStream errors) {
    for (LineCopier copier : List.of(new LineCopier(output, out), new LineCopier(errors, err))) {
      copiers.add(copier);
      copier.thread.start();
    }
  }

  /** Waits for the rest of the output, once the ranks have ended. */
  void finish(Deadline deadline) {
    Deadline idleLimit = Deadline.after(IDLE_TIMEOUT);
    for (LineCopier copier : copiers) {
      try {
        while (!copier.thread.join(Duration.ofMillis(20))
            && !deadline.expired()
            && !(idleLimit.expired() && copier.isIdle())) {
          // A slow reader of the output gets all of it.
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return;
      }
      if (copier.isIdle()) {
        copier.flush();
      }
    }
  }

  /** Lets a message of the launcher start on a line of its own. */
  void endErrorLine() {
    if (err.unfinished != null) {
      System.err.println();
    }
  }

  private final class Sink {
    private final OutputStream stream;
    private volatile @Nullable LineCopier unfinished;

    Sink(OutputStream stream) {
      this.stream = stream;
    }

    void write(LineCopier from, byte[] bytes, int length) {
      try {
        synchronized (writing) {
          if (unfinished != null && !from.equals(unfinished)) {
            stream.write('\n');
          }
          stream.write(bytes, 0, length);
          unfinished = bytes[length - 1] == '\n' ? null : from;
        }
      } catch (IOException e) {
        onFailure.accept(e);
      }
    }
  }

  private static final class LineCopier {
    final Thread thread;
    private final InputStream source;
    private final Sink sink;
    private byte[] held = new byte[READ_BYTES];
    private int size;

    /** When the current read counts as idle. */
    private volatile Deadline idleAt = Deadline.NONE;

    LineCopier(InputStream source, Sink sink) {
      this.source = source;
      this.sink = sink;
      this.thread =
          Thread.ofPlatform()
              .daemon()
              .name("weft-mpirun-output")
              .stackSize(1 << 18)
              .unstarted(this::run);
    }

    boolean isIdle() {
      return idleAt.expired();
    }

    private void run() {
      byte[] buffer = new byte[READ_BYTES];
      try (source) {
        for (int count; (count = read(buffer)) >= 0; ) {
          append(buffer, count);
        }
      } catch (IOException closed) {
        // The process is gone, and what it wrote before goes out below.
      }
      flush();
    }

    private int read(byte[] buffer) throws IOException {
      idleAt = Deadline.after(IDLE_TIMEOUT);
      try {
        return source.read(buffer);
      } finally {
        idleAt = Deadline.NONE;
      }
    }

    private synchronized void append(byte[] buffer, int count) {
      if (size + count > held.length) {
        held = Arrays.copyOf(held, 2 * held.length);
      }
      int start = size;
      System.arraycopy(buffer, 0, held, start, count);
      size += count;
      int end = size;
      while (end > start && held[end - 1] != '\n') {
        end--;
      }
      if (end > start || size >= MAX_LINE_BYTES) {
        pass(end > start ? end : size);
      }
    }

    /** Passes on a last line that has no end. */
    synchronized void flush() {
      if (size > 0) {
        pass(size);
      }
    }

    private void pass(int length) {
      sink.write(this, held, length);
      size -= length;
      System.arraycopy(held, length, held, 0, size);
    }
  }
}
