package io.weft.trust;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Detects changes to a ticket's file. It is not thread-safe. */
final class TicketFile {
  /** {@code weft invite > FILE} leaves it empty for a moment, which deserves no warning. */
  private static final int POLLS_BEFORE_WARNING = 3;

  private record Stamp(FileTime changed, long size, @Nullable Object key) {}

  private final Path path;
  private Stamp accepted;
  private Stamp seen;
  private long rejections;

  private TicketFile(Path path, Stamp stamp) {
    this.path = path;
    accepted = stamp;
    seen = stamp;
  }

  /** Returns nothing for a ticket that is given as text, or through a pipe. */
  static Optional<TicketFile> find(String ticketOrPath) {
    try {
      Path path = Path.of(ticketOrPath);
      return stamp(path).map(stamp -> new TicketFile(path, stamp));
    } catch (InvalidPathException text) {
      return Optional.empty();
    }
  }

  private static Optional<Stamp> stamp(Path path) {
    try {
      BasicFileAttributes now = Files.readAttributes(path, BasicFileAttributes.class);
      return now.isRegularFile()
          ? Optional.of(new Stamp(now.lastModifiedTime(), now.size(), now.fileKey()))
          : Optional.empty();
    } catch (IOException absent) {
      return Optional.empty();
    }
  }

  /** Returns whether the file has changed since it was last accepted. A removed file has not. */
  boolean isPending() {
    Stamp now = stamp(path).orElse(accepted);
    if (!now.equals(seen)) {
      seen = now;
      rejections = 0;
    }
    return !now.equals(accepted);
  }

  Ticket read() throws ConfigException {
    return Ticket.load(path.toString());
  }

  void accept() {
    accepted = seen;
  }

  /**
   * Leaves the change pending, since a file mode or a clock may be corrected. Returns whether to
   * warn now.
   */
  boolean reject() {
    return ++rejections == POLLS_BEFORE_WARNING;
  }

  @Override
  public String toString() {
    return "the ticket file " + Text.printable(path.toString());
  }
}
