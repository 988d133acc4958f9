package io.weft.internal.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConfigException;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.BoundedLog;
import io.weft.internal.log.LogRateLimiter;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A file of events, one JSON object a line. Each write opens the file and appends whole lines. So
 * processes can share a file, and one that has been moved away is made again.
 */
public final class AuditLog {
  /** Unauthenticated clients can cause refusals, so only these events are rate-limited. */
  static final int REFUSALS_PER_PERIOD = 1000;

  /** A few megabytes. Further lines are counted as lost. */
  static final int MAX_QUEUED_LINES = 10_000;

  private final Path file;
  private final Executor writer;
  private final BlockingQueue<String> queued = new LinkedBlockingQueue<>(MAX_QUEUED_LINES);
  private final AtomicLong overflowed = new AtomicLong();
  private final LogRateLimiter refusals =
      new LogRateLimiter(
          REFUSALS_PER_PERIOD, count -> write("omitted", new Json().put("refusals", count)));

  /** The lines that could not be written, and that no later line has told of. Guarded by this. */
  private long lost;

  private AuditLog(Path file, Executor writer) {
    this.writer = writer;
    this.file = file;
  }

  /**
   * Opens a log, and makes its file if need be, for the owner alone. Each line is written before
   * its caller goes on.
   *
   * @throws ConfigException if it cannot be written to
   */
  public static AuditLog open(Path file) throws ConfigException {
    return open(file, Runnable::run);
  }

  /**
   * Opens a log for callers that must not wait for the disk. A thread writes their lines, and the
   * owner calls {@link #flush} before it ends.
   */
  public static AuditLog openQueued(Path file) throws ConfigException {
    // One waiting write covers all lines, so further ones are discarded.
    return open(
        file,
        new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(1),
            Threads.daemons("weft-audit"),
            new ThreadPoolExecutor.DiscardPolicy()));
  }

  private static AuditLog open(Path file, Executor writer) throws ConfigException {
    AuditLog log = new AuditLog(file.toAbsolutePath(), writer);
    try {
      log.append("");
    } catch (IOException e) {
      throw new ConfigException(log.errorMessage(e), e);
    }
    return log;
  }

  /** Adds a line with the time, the event and the details. A failure is logged, and not thrown. */
  public void write(String event, Json details) {
    if (!queued.offer(line(event, details))) {
      overflowed.incrementAndGet();
    }
    try {
      writer.execute(this::writeQueued);
    } catch (OutOfMemoryError noThread) {
      // The line stays queued for the next write.
    }
  }

  /** Waits until the lines that were added so far are written. A disk that hangs is reported. */
  public void flush(Duration timeout) {
    Thread last = Threads.startDaemon("weft-audit", this::writeQueued);
    boolean interrupted = Thread.interrupted();
    Threads.join(last, timeout);
    if (last.isAlive()) {
      logFailure(new IOException("the write has not ended, and the last events may be missing"));
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized void writeQueued() {
    List<String> lines = new ArrayList<>();
    queued.drainTo(lines);
    long dropped = overflowed.getAndSet(0);
    if (lines.isEmpty() && dropped == 0) {
      return;
    }
    try {
      // A full disk may have left half a line.
      String before = lost == 0 ? "" : "\n" + lostLine(lost);
      append(before + String.join("", lines) + (dropped == 0 ? "" : lostLine(dropped)));
      lost = 0;
    } catch (IOException e) {
      if (lost == 0) {
        logFailure(e);
      }
      lost += lines.size() + dropped;
    }
  }

  private void logFailure(IOException cause) {
    BoundedLog.named("io.weft").log(System.Logger.Level.ERROR, errorMessage(cause));
  }

  private static String lostLine(long count) {
    return line("lost", new Json().put("lines", count));
  }

  /** Adds the event {@code refuse}, unless there have been too many of late. */
  public void writeRefusal(Json details, String reason) {
    if (refusals.tryAcquire()) {
      write("refuse", details.put("reason", Text.printable(reason)));
    }
  }

  private static String line(String event, Json details) {
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    return new Json().put("time", now).put("event", event).putAll(details) + "\n";
  }

  private void append(String text) throws IOException {
    if (Files.notExists(file)) {
      create();
    }
    // Unlike a channel, this does not fail on a thread that has been interrupted.
    try (OutputStream out = new FileOutputStream(file.toFile(), true)) {
      out.write(text.getBytes(UTF_8));
    }
  }

  private void create() throws IOException {
    try {
      Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    } catch (FileAlreadyExistsException | UnsupportedOperationException leftToTheWrite) {
      // Another process was quicker, or the file system has no such modes.
    }
  }

  private String errorMessage(IOException cause) {
    String reason =
        cause instanceof NoSuchFileException ? "its folder does not exist" : Text.fileReason(cause);
    return Text.printable("cannot write the audit log " + file + ": " + reason);
  }
}
