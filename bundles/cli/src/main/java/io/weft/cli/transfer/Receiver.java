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
import io.weft.spi.Deadline;
import io.weft.support.Text;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Stores what a {@link Sender} sends in one folder. It serves many connections at once. */
public final class Receiver {
  /** The service on which {@code weft receive} listens. */
  public static final String SERVICE = "files";

  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** How long a refused sender has to notice, before closing could break its writes. */
  private static final Duration REFUSAL_GRACE = Duration.ofSeconds(10);

  private final Path root;
  private final boolean overwrite;
  private final Duration patience;

  /**
   * Makes {@code folder} if it is missing.
   *
   * @param overwrite whether a file may replace a file of the same name
   * @throws ConfigException if it is no folder or cannot be written
   */
  public Receiver(Path folder, boolean overwrite) throws IOException {
    this(folder, overwrite, PATIENCE);
  }

  Receiver(Path folder, boolean overwrite, Duration patience) throws ConfigException {
    String cannot = "cannot receive into " + FileNames.quote(folder) + ": ";
    try {
      this.root = Files.createDirectories(folder).toRealPath();
    } catch (FileAlreadyExistsException e) {
      throw new ConfigException(cannot + "it is not a folder", e);
    } catch (IOException e) {
      throw new ConfigException(cannot + Failures.reason(e), e);
    }
    if (!Files.isWritable(root)) {
      throw new ConfigException(cannot + "it is not writable");
    }
    this.overwrite = overwrite;
    this.patience = patience;
  }

  /**
   * Receives one transfer. On failure the sender is told why, files that were complete stay, and
   * the one in progress is removed. It sets the connection's timeouts. The caller closes it.
   */
  public Summary receive(Connection connection, Progress progress) throws IOException {
    connection.setReadTimeout(patience);
    connection.setWriteTimeout(patience);
    Wire wire = new Wire(connection);
    try {
      Tally offer = consider(wire);
      answer(wire, new Accept());
      Summary summary = store(wire, offer, progress);
      answer(wire, new Stored(summary.checksum()));
      return summary;
    } catch (IOException e) {
      String reason =
          e instanceof SocketTimeoutException
              ? "the sender was silent for " + patience.toSeconds() + " s"
              : Text.printable(Text.reason(e));
      refuse(connection, wire, reason);
      throw new IOException("the transfer from " + connection.peer() + " failed: " + reason, e);
    }
  }

  private Tally consider(Wire wire) throws IOException {
    long version = wire.read().as(Offer.class).version();
    if (version != Message.VERSION) {
      throw new ProtocolException(
          "the sender has transfer version %d and the receiver %d; upgrade the older Weft"
              .formatted(version, Message.VERSION));
    }
    Destination destination = new Destination(root, overwrite);
    Tally offer = new Tally();
    long growth = 0;
    long peak = 0;
    for (Entry entry; (entry = next(wire)) != null; ) {
      offer.add(entry);
      // A file that is replaced gives up its room only when the new one is whole.
      peak = Math.max(peak, growth + entry.size());
      growth += entry.size() - destination.preview(entry);
    }
    long free = freeBytes();
    if (peak > free) {
      throw new IOException(
          "the files need " + peak + " bytes, and the receiver's disk has " + free + " free");
    }
    return offer;
  }

  /** Some file systems cannot tell, and are then trusted to have room. */
  private long freeBytes() {
    try {
      FileStore store = Files.getFileStore(root);
      return store.getTotalSpace() > 0 ? store.getUsableSpace() : Long.MAX_VALUE;
    } catch (IOException unknown) {
      return Long.MAX_VALUE;
    }
  }

  private Summary store(Wire wire, Tally offer, Progress progress) throws IOException {
    Destination destination = new Destination(root, overwrite);
    Contents contents = new Contents(offer.bytes(), progress);
    for (Entry entry; (entry = next(wire)) != null; ) {
      offer.take(entry);
      Path path = destination.enter(entry);
      if (!entry.folder()) {
        storeFile(wire, contents, destination, entry, path);
      }
    }
    offer.checkAllTaken();
    destination.leaveTo(0);
    return contents.finish();
  }

  private void storeFile(
      Wire wire, Contents contents, Destination destination, Entry entry, Path path)
      throws IOException {
    try (PartialFile file = PartialFile.create(path, entry.mode())) {
      String digest = contents.copy(entry.size(), wire::readFully, file::write);
      if (!digest.equals(wire.read().as(Digest.class).sha256())) {
        throw new IOException("its checksum does not match; send it again");
      }
      file.publish(entry.modifiedNanos(), overwrite);
    } catch (SocketTimeoutException e) {
      throw e;
    } catch (IOException e) {
      throw destination.unstored(entry, e);
    }
  }

  private static @Nullable Entry next(Wire wire) throws IOException {
    Message message = wire.read();
    return message instanceof End ? null : message.as(Entry.class);
  }

  private static void answer(Wire wire, Message message) throws IOException {
    wire.write(message);
    wire.flush();
  }

  /** Discards input after the refusal, since a sender that is blocked in a write cannot read it. */
  private static void refuse(Connection connection, Wire wire, String reason) {
    try {
      connection.setReadTimeout(REFUSAL_GRACE);
      connection.setWriteTimeout(REFUSAL_GRACE);
      answer(wire, new Refused(reason));
      connection.shutdownOutput();
      ByteBuffer discarded = ByteBuffer.allocate(64 * 1024);
      Deadline deadline = Deadline.after(REFUSAL_GRACE);
      while (!deadline.expired() && connection.read(discarded.clear()) >= 0) {}
    } catch (IOException senderGone) {
      // The usual end: the sender aborts when it has read the reason.
    }
  }
}
