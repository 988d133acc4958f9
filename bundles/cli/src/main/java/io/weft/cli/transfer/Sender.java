package io.weft.cli.transfer;

import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.cli.transfer.Message.Accept;
import io.weft.cli.transfer.Message.Digest;
import io.weft.cli.transfer.Message.End;
import io.weft.cli.transfer.Message.Entry;
import io.weft.cli.transfer.Message.Offer;
import io.weft.cli.transfer.Message.Refused;
import io.weft.cli.transfer.Message.Stored;
import io.weft.support.Text;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Sends files and folders to a {@link Receiver}. */
public final class Sender {
  /** Long, because a busy receiver lets senders wait their turn. */
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private final Wire wire;
  private final Tally tally = new Tally();

  private Sender(Connection connection) {
    this.wire = new Wire(connection);
  }

  /**
   * Looks through {@code paths} without reading or sending them.
   *
   * @throws ConfigException for the first thing that cannot be sent
   */
  public static void check(List<Path> paths) throws ConfigException {
    try {
      Source.walk(
          paths,
          Progress.NONE,
          (entry, path) -> {
            if (!Files.isReadable(path)) {
              throw Source.unsendable(path, "permission denied");
            }
          });
    } catch (ConfigException e) {
      throw e;
    } catch (IOException e) {
      throw new ConfigException("cannot read what is to be sent: " + Text.reason(e), e);
    }
  }

  /**
   * Sends each path under its last name, and returns once the receiver has stored all of them. It
   * sets the connection's timeouts, and aborts it on failure. The caller closes it.
   */
  public static Summary send(Connection connection, List<Path> paths, Progress progress)
      throws IOException {
    connection.setReadTimeout(PATIENCE);
    connection.setWriteTimeout(PATIENCE);
    try {
      return new Sender(connection).run(paths, progress);
    } catch (IOException e) {
      connection.abort();
      String peer = connection.peer();
      throw new IOException(
          switch (e) {
            case Refusal _ -> peer + " refused: " + e.getMessage();
            case SocketTimeoutException _ ->
                peer + " took nothing for " + PATIENCE.toMinutes() + " minutes; try again later";
            default -> "the transfer to " + peer + " failed: " + Text.reason(e);
          },
          e);
    } catch (RuntimeException e) {
      connection.abort();
      throw e;
    }
  }

  private Summary run(List<Path> paths, Progress progress) throws IOException {
    say(new Offer(Message.VERSION));
    wire.flush();
    Source.walk(
        paths,
        progress,
        (entry, path) -> {
          tally.add(entry);
          say(entry);
        });
    endAndAwait(Accept.class);

    Contents contents = new Contents(tally.bytes(), progress);
    Source.walk(paths, Progress.NONE, (entry, path) -> sendEntry(entry, path, contents));
    tally.checkAllTaken();
    Stored stored = endAndAwait(Stored.class);
    Summary summary = contents.finish();
    if (!stored.checksum().equals(summary.checksum())) {
      throw new ProtocolException("the receiver confirmed other data than was sent");
    }
    return summary;
  }

  private void sendEntry(Entry entry, Path path, Contents contents) throws IOException {
    tally.take(entry);
    say(entry);
    if (entry.folder()) {
      return;
    }
    try (FileChannel file = open(path)) {
      String digest =
          contents.copy(
              entry.size(), chunk -> fill(chunk, file, path), chunk -> heed(wire.write(chunk)));
      if (!Source.unchanged(entry, path)) {
        throw changed(path);
      }
      say(new Digest(digest));
    }
  }

  private static FileChannel open(Path path) throws ConfigException {
    try {
      return FileChannel.open(path);
    } catch (IOException e) {
      throw Source.unsendable(path, Failures.reason(e));
    }
  }

  private static void fill(ByteBuffer chunk, FileChannel file, Path path) throws IOException {
    try {
      while (chunk.hasRemaining() && file.read(chunk) >= 0) {}
    } catch (IOException e) {
      throw Source.unsendable(path, Failures.reason(e));
    }
    if (chunk.hasRemaining()) {
      throw changed(path);
    }
  }

  private static IOException changed(Path path) {
    return new IOException(FileNames.quote(path) + " changed while it was read; send it again");
  }

  private void say(Message message) throws IOException {
    heed(wire.write(message));
  }

  /** Looks for a refusal each time that something has gone out. */
  private void heed(boolean sent) throws IOException {
    if (sent && wire.hasInput()) {
      throw new Refusal(wire.read().as(Refused.class));
    }
  }

  private <T extends Message> T endAndAwait(Class<T> kind) throws IOException {
    wire.write(new End());
    wire.flush();
    Message answer = wire.read();
    if (answer instanceof Refused refused) {
      throw new Refusal(refused);
    }
    return answer.as(kind);
  }

  private static final class Refusal extends IOException {
    private static final long serialVersionUID = 1;

    Refusal(Refused refused) {
      super(Text.printable(refused.reason()));
    }
  }
}
