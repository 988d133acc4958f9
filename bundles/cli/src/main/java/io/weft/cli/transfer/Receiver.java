package io.weft.cli.transfer;

import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.cli.transfer.Message.Offer;
import io.weft.cli.transfer.Message.Refused;
import io.weft.spi.Deadline;
import io.weft.support.Text;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;

/** Stores what a {@link Sender} sends in one folder. It serves many connections at once. */
public final class Receiver {
  /** The service on which {@code weft receive} listens. */
  public static final String SERVICE = "files";

  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** How long a refused sender has to notice, before closing could break its writes. */
  private static final Duration REFUSAL_GRACE = Duration.ofSeconds(10);

  private final Path root;
  private final Clashes clashes;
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
    try {
      Path probe = new Leftovers(root, "").newPath("");
      this.clashes = new Clashes(overwrite, overwrite ? Modes.allowed(probe) : 0);
    } catch (IOException e) {
      throw new ConfigException(cannot + Failures.reason(e), e);
    }
    this.patience = patience;
  }

  /**
   * Receives one transfer. On failure the sender is told why, and what has arrived stays for its
   * next run. It sets the connection's timeouts. The caller closes it.
   */
  public Summary receive(Connection connection, Progress progress) throws IOException {
    connection.setReadTimeout(patience);
    connection.setWriteTimeout(patience);
    Wire wire = new Wire(connection);
    try {
      Offer offer = wire.read().as(Offer.class);
      if (offer.version() != Message.VERSION) {
        throw new ProtocolException(
            "the sender has transfer version %d and the receiver %d; upgrade the older Weft"
                .formatted(offer.version(), Message.VERSION));
      }
      Destination destination = new Destination(root, clashes, owner(connection, offer));
      return new Intake(wire, destination, offer.continues()).run(progress);
    } catch (IOException e) {
      String reason =
          e instanceof SocketTimeoutException
              ? "the sender was silent for " + patience.toSeconds() + " s"
              : Text.printable(Text.reason(e));
      refuse(connection, wire, reason);
      throw new IOException("the transfer from " + connection.peer() + " failed: " + reason, e);
    }
  }

  /** Says who may continue this sender's files: its ticket, under its name if it has chosen one. */
  private static String owner(Connection connection, Offer offer) {
    byte[] key = connection.peerChain().getFirst().getPublicKey().getEncoded();
    return HexFormat.of().formatHex(key) + " " + (offer.unnamed() ? "" : connection.peer());
  }

  /** Discards input after the refusal, since a sender that is blocked in a write cannot read it. */
  private static void refuse(Connection connection, Wire wire, String reason) {
    try {
      connection.setReadTimeout(REFUSAL_GRACE);
      connection.setWriteTimeout(REFUSAL_GRACE);
      wire.write(new Refused(reason));
      wire.flush();
      connection.shutdownOutput();
      ByteBuffer discarded = ByteBuffer.allocate(64 * 1024);
      Deadline deadline = Deadline.after(REFUSAL_GRACE);
      while (!deadline.expired() && connection.read(discarded.clear()) >= 0) {}
    } catch (IOException senderGone) {
      // The usual end: the sender aborts when it has read the reason.
    }
  }
}
