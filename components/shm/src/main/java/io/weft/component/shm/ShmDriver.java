package io.weft.component.shm;

import io.weft.Finding;
import io.weft.internal.files.TemporaryFolder;
import io.weft.internal.text.Text;
import io.weft.spi.Attribute;
import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Quantities;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The {@code shm} driver: two small rings in a file that both processes map, and chunks for long
 * writes that all connections between the two share. Host names and boot IDs do not prove that
 * memory is shared, so it is tried once with every peer, and succeeds only if each end reads the
 * other's token from the mapping.
 */
final class ShmDriver implements Component {
  private static final String DEFAULT_FOLDER = "/dev/shm";
  private static final int MIN_WINDOW_BYTES = 16 << 10;
  private static final int MAX_WINDOW_BYTES = 64 << 20;
  private static final Duration CHUNK_IDLE_TIME = Duration.ofSeconds(1);

  // The initiator's message: NEW or WARM, with the names of the segment and of its chunk files, and
  // the initiator's side of those.
  private static final int NEW = 1;
  private static final int WARM = 2;
  private static final int NAME = 1;
  private static final int CHUNKS = 3;
  private static final int CHUNKS_SIDE = 4;

  // The answer: JOINED, or UNSHAREABLE with the reason why it is no use to try again.
  private static final int JOINED = 3;
  private static final int UNSHAREABLE = 4;
  private static final int REASON = 2;

  private static final Descriptor DESCRIPTOR =
      Descriptor.of(SPI_VERSION, Descriptor.Kind.DRIVER, "shm", "Shared memory on one host.")
          .withTraits(Trait.HOST_ONLY, Trait.PROMPT)
          .withWireVersion(3)
          .withAttribute(
              Attribute.of(
                      "size",
                      "How much a connection may have unread in each direction. At least 64k is used.",
                      "a power of two from 16k to 64m",
                      ShmDriver::isWindowSize)
                  .withDefault("256k"))
          .withSetting(
              Attribute.size(
                      "memory",
                      "The most that a node holds for its peers to read, beyond 8k for each connection. One peer gets at most three quarters.",
                      "64k",
                      "64g")
                  .withDefault("4m"))
          .withSetting(
              Attribute.of(
                      "dir",
                      "The folder, in memory, in which segments are made.",
                      "an absolute path",
                      dir -> Path.of(dir).isAbsolute())
                  .withDefault(DEFAULT_FOLDER));

  private static boolean isWindowSize(String text) {
    long bytes = Quantities.size(text);
    return bytes >= MIN_WINDOW_BYTES && bytes <= MAX_WINDOW_BYTES && Long.bitCount(bytes) == 1;
  }

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Optional<String> whyUnavailable() {
    return FileSystems.getDefault().supportedFileAttributeViews().contains("posix")
        ? Optional.empty()
        : Optional.of("this system has no POSIX file permissions");
  }

  /** Without a segment the nodes of a host still connect, by a slower driver. */
  @Override
  public List<Finding> examine(Host host, Deadline deadline) {
    Path folder = folder(host);
    try (SegmentFiles _ = SegmentFiles.create(folder, null, budget(host))) {
      return List.of(new Finding("shm", Finding.Level.OK, "made a segment in " + folder));
    } catch (IOException e) {
      return List.of(new Finding("shm", Finding.Level.WARNING, Text.reason(e)));
    }
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    Host host = setup.host();
    ChunkBudget budget = budget(host);
    SegmentPool pool =
        setup.peer().keep(SegmentPool.class, () -> new SegmentPool(folder(host), budget));
    Segment segment =
        setup.initiator() ? offer(setup, pool, deadline) : join(setup, pool, deadline);
    return new ShmLink(segment, pool, (int) Quantities.size(setup.attributes().text("size")));
  }

  private static ChunkBudget budget(Host host) throws IOException {
    return host.keep(
        ChunkBudget.class,
        () -> new ChunkBudget(Quantities.size(host.settings().text("memory")), CHUNK_IDLE_TIME));
  }

  private static Path folder(Host host) {
    Path wanted = Path.of(host.settings().text("dir"));
    // /tmp comes before TMPDIR, since the peer must choose the same folder.
    return !wanted.toString().equals(DEFAULT_FOLDER) || Files.isWritable(wanted)
        ? wanted
        : Files.isWritable(Path.of("/tmp")) ? Path.of("/tmp") : TemporaryFolder.path();
  }

  private static Segment offer(Setup setup, SegmentPool pool, Deadline deadline)
      throws IOException {
    pool.checkShareable();
    Segment warm = pool.takeOwn();
    if (warm != null) {
      try {
        exchangeTokens(setup, pool, warm, WARM, deadline);
        return warm;
      } catch (IOException | RuntimeException e) {
        warm.close();
        throw e;
      }
    }
    try (ChunkFilePair shared = pool.sharedChunks();
        SegmentFiles files = SegmentFiles.create(pool.folder, shared, pool.budget)) {
      exchangeTokens(setup, pool, files.segment(), NEW, deadline);
      Segment segment = files.acceptPeer();
      pool.keepChunks(segment.chunks);
      return segment;
    }
  }

  private static void exchangeTokens(
      Setup setup, SegmentPool pool, Segment segment, int type, Deadline deadline)
      throws IOException {
    byte[] tokens = setup.secret("tokens");
    segment.reset();
    segment.writeToken(tokens);
    byte[] offer =
        new FieldWriter(type)
            .text(NAME, segment.name)
            .text(CHUNKS, segment.chunks.name)
            .number(CHUNKS_SIDE, segment.chunks.side)
            .toBytes();
    Fields answer = Fields.parse(setup.exchange(offer, deadline));
    if (answer.type() == UNSHAREABLE) {
      throw pool.markUnshareable(Text.printable(answer.text(REASON)));
    }
    segment.checkPeersToken(tokens);
  }

  private static Segment join(Setup setup, SegmentPool pool, Deadline deadline) throws IOException {
    Fields offer = Fields.parse(setup.receive(deadline));
    Segment segment;
    try {
      segment = offer.type() == WARM ? pool.takePeers(offer.text(NAME)) : joinNew(pool, offer);
    } catch (NoSuchFileException | AccessDeniedException e) {
      String reason =
          e instanceof NoSuchFileException
              ? "the two processes do not share " + pool.folder
              : "the two processes belong to different users";
      setup.send(new FieldWriter(UNSHAREABLE).text(REASON, reason).toBytes());
      throw new IOException(reason, e);
    }
    try {
      byte[] tokens = setup.secret("tokens");
      segment.checkPeersToken(tokens);
      segment.writeToken(tokens);
      // Before the answer, which lets the initiator make its next offer.
      pool.keepChunks(segment.chunks);
      setup.send(new FieldWriter(JOINED).toBytes());
      return segment;
    } catch (IOException | RuntimeException e) {
      segment.close();
      throw e;
    }
  }

  private static Segment joinNew(SegmentPool pool, Fields offer) throws IOException {
    String name = offer.text(NAME);
    String chunksName = offer.text(CHUNKS);
    try (ChunkFilePair shared =
        chunksName.equals(name) ? null : pool.namedChunks(chunksName, offer.number(CHUNKS_SIDE))) {
      return SegmentFiles.join(pool.folder, name, shared, pool.budget);
    }
  }
}
