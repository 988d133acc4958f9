package io.weft.internal.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConfigException;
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
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * A file of events, one JSON object a line. Each line opens the file and is appended in one write.
 * So it is there before the caller goes on, processes can share a file, and one that has been moved
 * away is made again.
 */
public final class AuditLog {
  /** Unauthenticated clients can cause refusals, so only these events are rate-limited. */
  static final int REFUSALS_PER_PERIOD = 1000;

  private final Path file;
  private final LogRateLimiter refusals =
      new LogRateLimiter(
          REFUSALS_PER_PERIOD, count -> write("omitted", new Json().put("refusals", count)));

  /** The lines that could not be written, and that no later line has told of. Guarded by this. */
  private long lost;

  private AuditLog(Path file) {
    this.file = file;
  }

  /**
   * Opens a log, and makes its file if need be, for the owner alone.
   *
   * @throws ConfigException if it cannot be written to
   */
  public static AuditLog open(Path file) throws ConfigException {
    AuditLog log = new AuditLog(file.toAbsolutePath());
    try {
      log.append("");
    } catch (IOException e) {
      throw new ConfigException(log.errorMessage(e), e);
    }
    return log;
  }

  /** Adds a line with the time, the event and the details. A failure is logged, and not thrown. */
  public synchronized void write(String event, Json details) {
    try {
      // A full disk may have left half a line.
      String gap = lost == 0 ? "" : "\n" + line("lost", new Json().put("lines", lost));
      append(gap + line(event, details));
      lost = 0;
    } catch (IOException e) {
      if (lost++ == 0) {
        BoundedLog.named("io.weft").log(System.Logger.Level.ERROR, errorMessage(e));
      }
    }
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
