package io.weft.component.shm;

import static java.util.Objects.requireNonNull;

import io.weft.internal.files.UnixFile;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.ProtocolException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The files through which the peer attaches to a new segment: a private folder with the segment's
 * file, a Unix socket and, unless the two processes share some already, the chunk files. They exist
 * only until the peer has attached, so a killed process leaves nothing behind. {@link #sweep}
 * removes those of a process that was killed before that.
 */
final class SegmentFiles implements Closeable {
  /** The maker's PID namespace, its PID and a random number. A peer can name nothing else. */
  private static final Pattern NAME =
      Pattern.compile("weft-([0-9]{1,18})-([0-9]{1,18})-[0-9a-f]{16}");

  private static final String PID_NAMESPACE = pidNamespace();

  /** No negotiation lasts this long, so older folders are stale whoever made them. */
  private static final Duration STALE_AFTER = Duration.ofMinutes(10);

  private static final String MEMORY = "memory";
  private static final String DOORBELL = "bell";

  /** The chunks that side 0 sends, and those that side 1 sends. */
  private static final List<String> CHUNKS = List.of("chunks-0", "chunks-1");

  private final Path folder;
  private @Nullable Segment segment;
  private @Nullable ServerSocketChannel server;

  private SegmentFiles(Path folder) {
    this.folder = folder;
  }

  /** Makes a segment that uses {@code shared}, or new chunk files if that is null. */
  static SegmentFiles create(Path parent, @Nullable ChunkFilePair shared, ChunkBudget budget)
      throws IOException {
    String random = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    String name = "weft-" + PID_NAMESPACE + "-" + ProcessHandle.current().pid() + "-" + random;
    SegmentFiles files = new SegmentFiles(parent.resolve(name));
    try {
      files.make(name, shared, budget);
      return files;
    } catch (IOException e) {
      files.close();
      int bytes = Segment.FILE_BYTES + (shared == null ? 2 * ChunkFile.HEADER_BYTES : 0);
      throw new IOException(
          "cannot allocate %s KiB in %s (%s); make room there, or set <shm dir> in the site file"
              .formatted(bytes >> 10, parent, explain(e)),
          e);
    }
  }

  private static String explain(IOException failure) {
    return failure instanceof NoSuchFileException ? "no such folder" : Text.fileReason(failure);
  }

  private void make(String name, @Nullable ChunkFilePair shared, ChunkBudget budget)
      throws IOException {
    FileAttribute<?> ownerOnly =
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
    Files.createDirectory(folder, ownerOnly);
    if (shared == null) {
      for (String file : CHUNKS) {
        allocate(file, ChunkFile.HEADER_BYTES, ChunkFile.start(budget.fileCapacity()));
      }
    }
    allocate(MEMORY, Segment.FILE_BYTES, Segment.FILE_BYTES);
    segment = map(folder, name, 0, shared, budget);
    server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    server.bind(UnixDomainSocketAddress.of(folder.resolve(DOORBELL))).configureBlocking(false);
  }

  /** Makes a file of which only the first {@code allocatedBytes} have memory. */
  private void allocate(String name, int allocatedBytes, int fileBytes) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(folder.resolve(name).toFile(), "rw")) {
      // Writing is what allocates. A page of a mapping that finds no room raises SIGBUS instead.
      file.write(new byte[allocatedBytes]);
      file.setLength(fileBytes);
    }
  }

  private static Segment map(
      Path folder, String name, int side, @Nullable ChunkFilePair shared, ChunkBudget budget)
      throws IOException {
    try (FileChannel file =
            FileChannel.open(
                folder.resolve(MEMORY),
                LinkOption.NOFOLLOW_LINKS,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE);
        ChunkFilePair chunks =
            shared != null
                ? shared.retain()
                : ChunkFilePair.open(
                    name,
                    side,
                    folder.resolve(CHUNKS.get(side)),
                    folder.resolve(CHUNKS.get(1 - side)),
                    budget)) {
      if (file.size() != Segment.FILE_BYTES) {
        throw new ProtocolException(
            "the segment has " + file.size() + " bytes, not " + Segment.FILE_BYTES);
      }
      return new Segment(name, side, file, chunks);
    }
  }

  Segment segment() {
    return requireNonNull(segment);
  }

  /** Takes the sockets of a peer that says it has joined, and hands over the segment. */
  Segment acceptPeer() throws IOException {
    Segment whole = segment();
    for (int ring = 0; ring < 2; ring++) {
      SocketChannel socket = requireNonNull(server).accept();
      if (socket == null) {
        throw new ProtocolException("the peer did not connect to the segment's doorbell");
      }
      whole.addDoorbell(socket);
    }
    segment = null;
    return whole;
  }

  /**
   * Joins a segment that the peer made, and removes its files.
   *
   * @param shared the chunk files that it uses, or null for those in its folder
   * @throws NoSuchFileException if it is not on this file system
   * @throws AccessDeniedException if another user owns it, who could shrink it under the mapping
   */
  static Segment join(Path parent, String name, @Nullable ChunkFilePair shared, ChunkBudget budget)
      throws IOException {
    if (!NAME.matcher(name).matches()) {
      throw new ProtocolException("the peer offered a segment with a bad name");
    }
    Path folder = parent.resolve(name);
    if (!isOwnFolder(folder)) {
      throw new AccessDeniedException(name);
    }
    Segment segment = null;
    try {
      segment = map(folder, name, 1, shared, budget);
      for (int ring = 0; ring < 2; ring++) {
        segment.addDoorbell(
            SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve(DOORBELL))));
      }
      return segment;
    } catch (IOException e) {
      Resources.closeQuietly(segment);
      throw e;
    } finally {
      remove(folder);
    }
  }

  private static boolean isOwnFolder(Path folder) throws IOException {
    UnixFile found = UnixFile.of(folder, LinkOption.NOFOLLOW_LINKS).orElseThrow();
    return found.isFolder() && found.isOwn();
  }

  /** Removes this user's segment folders whose creator has died. */
  static void sweep(Path parent) {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(parent)) {
      for (Path entry : entries) {
        if (isStale(entry)) {
          remove(entry);
        }
      }
    } catch (IOException | DirectoryIteratorException leftForTheNextSweep) {
      // Nothing depends on it.
    }
  }

  private static boolean isStale(Path entry) {
    Matcher name = NAME.matcher(entry.getFileName().toString());
    try {
      if (!name.matches() || !isOwnFolder(entry)) {
        return false;
      }
      Instant made = Files.getLastModifiedTime(entry).toInstant();
      return made.plus(STALE_AFTER).isBefore(Instant.now())
          || (name.group(1).equals(PID_NAMESPACE)
              // With no /proc, or no descriptor to read it, the JDK finds no process at all.
              && ProcessHandle.of(ProcessHandle.current().pid()).isPresent()
              && ProcessHandle.of(Long.parseLong(name.group(2))).isEmpty());
    } catch (IOException removedMeanwhile) {
      return false;
    }
  }

  private static String pidNamespace() {
    try {
      return Files.getAttribute(Path.of("/proc/self/ns/pid"), "unix:ino").toString();
    } catch (IOException notLinux) {
      return "0";
    }
  }

  private static void remove(Path folder) {
    for (String file : List.of(MEMORY, DOORBELL, CHUNKS.get(0), CHUNKS.get(1))) {
      Resources.closeQuietly(() -> Files.deleteIfExists(folder.resolve(file)));
    }
    Resources.closeQuietly(() -> Files.deleteIfExists(folder));
  }

  /** Removes the files, and the segment too unless it was handed over. */
  @Override
  public void close() {
    Resources.closeQuietly(server);
    Resources.closeQuietly(segment);
    remove(folder);
  }
}
