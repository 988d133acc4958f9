package io.weft.cli.transfer;

import io.weft.Connection;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Sends files and folders to a {@link FileReceiver}. */
public final class FileSender {
  /** Long, because a busy receiver queues its senders. */
  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  private FileSender() {}

  /** Sends all of those paths, as a node that has chosen its name. */
  public static TransferSummary send(
      Connection connection, List<Path> paths, TransferListener progress) throws IOException {
    List<byte[]> names = paths.stream().map(PathBytes::of).toList();
    return send(connection, true, new FileSelection(names, List.of()), progress);
  }

  /** Scans a selection, and sends it. */
  static TransferSummary send(
      Connection connection, boolean named, FileSelection selection, TransferListener progress)
      throws IOException {
    try (SourceScanner scanner = SourceScanner.start(selection)) {
      return send(connection, named, scanner, progress);
    }
  }

  /**
   * Sends each path under its last name, and returns once the receiver has them on disk. Entries
   * that cannot be sent are reported to {@code progress} and counted in the summary. Data that the
   * receiver already has is skipped. This sets the connection's timeouts, and aborts it on failure.
   * The caller closes it.
   *
   * @param named whether this node has chosen its name, and so has it in its next run too. If not,
   *     any such node with its ticket can continue the transfer.
   */
  public static TransferSummary send(
      Connection connection, boolean named, SourceScanner scanner, TransferListener progress)
      throws IOException {
    connection.setReadTimeout(TIMEOUT);
    connection.setWriteTimeout(TIMEOUT);
    try {
      return new SendSession(new TransferChannel(connection), progress).run(scanner, named);
    } catch (IOException e) {
      connection.abort();
      String peer = connection.peer();
      throw new IOException(
          switch (e) {
            case SendSession.RefusedException _ -> peer + " refused: " + e.getMessage();
            case SocketTimeoutException _ ->
                peer + " accepted no data for " + TIMEOUT.toMinutes() + " minutes; try again later";
            default -> "the transfer to " + peer + " failed: " + Text.reason(e);
          },
          e);
    } catch (RuntimeException e) {
      connection.abort();
      throw e;
    }
  }
}
