package io.weft.cli.transfer;

import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.cli.shell.FileErrors;
import io.weft.cli.transfer.TransferMessage.Offer;
import io.weft.cli.transfer.TransferMessage.Refused;
import io.weft.internal.limit.FairShare;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;

/** Stores what a {@link FileSender} sends in one folder. It serves many connections at once. */
public final class FileReceiver {
  /** The service on which {@code weft receive} listens. */
  public static final String SERVICE = "files";

  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  /** How long a refused sender has to notice, before closing could break its writes. */
  private static final Duration REFUSAL_GRACE = Duration.ofSeconds(10);

  private final ReceiveFolder receiveFolder;
  private final NodeConfig config;
  private final Duration timeout;
  private final FairShare memory =
      new FairShare(Runtime.getRuntime().maxMemory() / 4, Runtime.getRuntime().maxMemory() / 4);

  /** Receives for a node that this process's environment configures. */
  public FileReceiver(Path folder, boolean overwrite) throws IOException {
    this(folder, overwrite, new NodeBuilder(System.getenv()).config());
  }

  /**
   * Makes {@code folder} if it is missing.
   *
   * @param overwrite whether a file may replace a file of the same name, and a link a link
   * @param config tells where the node's own files are, which no sender may write
   * @throws ConfigException if it is no folder, cannot be written or is one of Weft's own
   */
  public FileReceiver(Path folder, boolean overwrite, NodeConfig config) throws IOException {
    this(folder, overwrite, config, TIMEOUT);
  }

  FileReceiver(Path folder, boolean overwrite, NodeConfig config, Duration timeout)
      throws ConfigException {
    String cannot = "cannot receive into " + PathBytes.quote(folder) + ": ";
    if (WeftFolders.of(config).at(folder).isProtected()) {
      throw new ConfigException(cannot + "Weft has its own files there; choose another folder");
    }
    try {
      this.receiveFolder = ReceiveFolder.open(folder, overwrite);
    } catch (IOException e) {
      throw new ConfigException(cannot + FileErrors.reason(e), e);
    }
    this.config = config;
    this.timeout = timeout;
  }

  /** Tells whether the folder's file system can keep a file as private as its source. */
  public boolean keepsPermissions() {
    return receiveFolder.permissions().supported();
  }

  /**
   * Receives one transfer. On failure the sender is told why, and what has arrived stays for its
   * next run. It sets the connection's timeouts. The caller closes it.
   */
  public TransferSummary receive(Connection connection, TransferListener progress)
      throws IOException {
    connection.setReadTimeout(timeout);
    connection.setWriteTimeout(timeout);
    TransferChannel channel = new TransferChannel(connection);
    try {
      Offer offer = channel.read().as(Offer.class);
      if (offer.version() != TransferMessage.VERSION) {
        throw new ProtocolException(
            "the sender has transfer version %s and the receiver %s; upgrade the older Weft"
                .formatted(offer.version(), TransferMessage.VERSION));
      }

      try (MemoryQuota share = new MemoryQuota(memory, connection.peerTicket());
          BatchWriter writer = new BatchWriter(receiveFolder, share, progress)) {
        // Links to Weft's own files may have changed since the last transfer.
        Destination destination =
            new Destination(receiveFolder, WeftFolders.of(config), owner(connection, offer), share);
        return new ReceiveSession(channel, destination, writer).run(progress);
      }
    } catch (IOException e) {
      String reason =
          e instanceof SocketTimeoutException
              ? "the sender was silent for " + timeout.toSeconds() + " s"
              : Text.printable(Text.reason(e));
      refuse(connection, channel, reason);
      throw new IOException("the transfer from " + connection.peer() + " failed: " + reason, e);
    }
  }

  /** Identifies who may resume this sender's files: its ticket, and its name if it chose one. */
  private static String owner(Connection connection, Offer offer) {
    byte[] key = connection.peerChain().getFirst().getPublicKey().getEncoded();
    return HexFormat.of().formatHex(key) + " " + (offer.unnamed() ? "" : connection.peer());
  }

  /** Discards input after the refusal, since a sender that is blocked in a write cannot read it. */
  private static void refuse(Connection connection, TransferChannel channel, String reason) {
    try {
      connection.setReadTimeout(REFUSAL_GRACE);
      connection.setWriteTimeout(REFUSAL_GRACE);
      channel.write(new Refused(reason));
      channel.flush();
      connection.shutdownOutput();
      ByteBuffer discarded = ByteBuffer.allocate(64 * 1024);
      Deadline deadline = Deadline.after(REFUSAL_GRACE);
      while (!deadline.expired() && connection.read(discarded.clear()) >= 0) {}
    } catch (IOException senderGone) {
      // The usual end: the sender aborts when it has read the reason.
      connection.abort();
    }
  }
}
