package io.weft.cli;

import io.weft.Connection;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.Units;
import io.weft.cli.transfer.PathBytes;
import io.weft.cli.transfer.TransferListener;
import io.weft.cli.transfer.TransferSummary;
import io.weft.internal.text.Json;
import java.io.IOException;
import java.nio.file.Path;

/** Prints one transfer's progress line, if standard error is a terminal, and then its result. */
final class TransferReport implements TransferListener, AutoCloseable {
  private static final long REDRAW_NANOS = 200_000_000;
  private static final int MAX_COLUMNS = 79;
  private static final String ERASE_LINE = "\r\033[K";
  private static final boolean TERMINAL = Terminal.errorIsTerminal();

  private final Connection connection;
  private final boolean sending;
  private final String direction;
  private final boolean json;
  private final long startNanos = System.nanoTime();
  private long nextDrawNanos = startNanos;
  private boolean drawn;
  private long reusedBytes;

  TransferReport(Connection connection, boolean sending, boolean json) {
    this.connection = connection;
    this.sending = sending;
    this.direction = (sending ? "to " : "from ") + connection.peer();
    this.json = json;
  }

  @Override
  public void advanced(long doneBytes, long totalBytes) {
    draw(doneBytes, totalBytes, false);
  }

  @Override
  public void compared(long doneBytes, long totalBytes) {
    draw(doneBytes, totalBytes, true);
  }

  @Override
  public void reused(long bytes) {
    reusedBytes = bytes;
  }

  private void draw(long doneBytes, long totalBytes, boolean comparing) {
    long now = System.nanoTime();
    if (!TERMINAL || now - nextDrawNanos < 0) {
      return;
    }
    nextDrawNanos = now + REDRAW_NANOS;
    String line =
        "%s%%  %s of %s  %s  %s"
            .formatted(
                (int) (100.0 * doneBytes / totalBytes),
                Units.size((double) doneBytes),
                Units.size((double) totalBytes),
                comparing ? "comparing" : rate(doneBytes - reusedBytes, now - startNanos),
                direction);
    System.err.print(ERASE_LINE + line.substring(0, Math.min(line.length(), MAX_COLUMNS)));
    System.err.flush();
    drawn = true;
  }

  @Override
  public void skipped(Path path, String reason) {
    close();
    Terminal.error("cannot send " + PathBytes.quote(path) + ": " + reason);
  }

  @Override
  public void warned(String warning) {
    close();
    Terminal.note("warning: " + (sending ? connection.peer() + " " : "") + warning);
  }

  /**
   * Prints what has arrived.
   *
   * @throws IOException if that is not everything
   */
  void done(TransferSummary summary) throws IOException {
    close();
    print(summary);
    if (summary.skipped() > 0) {
      throw new IOException(
          "the transfer %s is incomplete: %s could not be sent"
              .formatted(direction, count(summary.skipped(), "entry", "entries")));
    }
  }

  private static String count(int number, String one, String many) {
    return number + " " + (number == 1 ? one : many);
  }

  private void print(TransferSummary summary) {

    if (json) {
      new Json()
          .put("node", connection.peer())
          .put("assembly", connection.assembly())
          .put("files", summary.files())
          .put("bytes", summary.bytes())
          .put("links", summary.links())
          .put("skipped", summary.skipped())
          .put("reused_bytes", summary.reusedBytes())
          .put("seconds", summary.time().toNanos() / 1e9)
          .put("sha256", summary.checksum())
          .print();
      return;
    }
    Terminal.result(describe(summary) + "\nsha256 " + summary.checksum());
  }

  private String describe(TransferSummary summary) {
    if (summary.files() > 0
        && summary.unchangedFiles() == summary.files()
        && summary.links() == 0) {
      return "%s already up to date (%s, %s)"
          .formatted(
              count(summary.files(), "file is", "files are"),
              Units.size((double) summary.bytes()),
              direction);
    }
    long reused = summary.reusedBytes();
    return "%s %s%s, %s, %s over %s at %s%s"
        .formatted(
            sending ? "sent" : "received",
            count(summary.files(), "file", "files"),
            summary.links() == 0 ? "" : " and " + count(summary.links(), "link", "links"),
            Units.size((double) summary.bytes()),
            direction,
            connection.assembly(),
            rate(summary.bytes() - reused, summary.time().toNanos()),
            reused == 0 ? "" : "; the receiver already had " + Units.size((double) reused));
  }

  /** Erases the progress line. */
  @Override
  public void close() {
    if (drawn) {
      // The receiver's other transfers may draw here too, and will draw again.
      System.err.print(ERASE_LINE);
      System.err.flush();
      drawn = false;
    }
  }

  private static String rate(long bytes, long nanos) {
    return Units.rate(1e9 * (double) bytes / (double) Math.max(1, nanos));
  }
}
