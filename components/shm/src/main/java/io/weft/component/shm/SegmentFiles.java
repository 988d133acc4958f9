package io.weft.component.shm;

import static java.util.Objects.requireNonNull;

import io.weft.internal.files.UnixFile;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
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
 * file and a Unix socket. They exist only until the peer has attached, so a killed process leaves
 * nothing behind. {@link #sweep} removes those of a process that was killed before that.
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

  private final Path folder;
  private @Nullable Segment segment;
  private @Nullable ServerSocketChannel server;

  private SegmentFiles(Path folder) {
    this.folder = folder;
  }

  static SegmentFiles create(Path parent, int ringBytes) throws IOException {
    String random = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    String name = "weft-" + PID_NAMESPACE + "-" + ProcessHandle.current().pid() + "-" + random;
    SegmentFiles files = new SegmentFiles(parent.resolve(name));
    try {
      files.make(name, ringBytes);
      return files;
    } catch (IOException e) {
      files.close();
      throw new IOException(
          "cannot allocate %s KiB in %s (%s); make room there, or set <shm dir> in the site file"
              .formatted(Segment.fileBytes(ringBytes) >> 10, parent, explain(e)),
          e);
    }
  }

  private static String explain(IOException failure) {
    return failure instanceof NoSuchFileException ? "no such folder" : Text.fileReason(failure);
  }

  private void make(String name, int ringBytes) throws IOException {
    FileAttribute<?> ownerOnly =
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
    Files.createDirectory(folder, ownerOnly);
    try (FileChannel file = open(folder, StandardOpenOption.CREATE_NEW)) {
      // Writing is what allocates. A page of a mapping that finds no room raises SIGBUS instead.
      ByteBuffer zeros = ByteBuffer.allocate(64 << 10);
      for (int left = Segment.fileBytes(ringBytes); left > 0; ) {
        left -= file.write(zeros.clear().limit(Math.min(left, zeros.capacity())));
      }
      segment = new Segment(name, 0, ringBytes, file);
    }
    server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    server.bind(UnixDomainSocketAddress.of(folder.resolve(DOORBELL))).configureBlocking(false);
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
   * @throws NoSuchFileException if it is not on this file system
   * @throws AccessDeniedException if another user owns it, who could shrink it under the mapping
   */
  static Segment join(Path parent, String name, int ringBytes) throws IOException {
    if (!NAME.matcher(name).matches()) {
      throw new ProtocolException("the peer offered a segment with a bad name");
    }
    Path folder = parent.resolve(name);
    if (!isOwnFolder(folder)) {
      throw new AccessDeniedException(name);
    }
    Segment segment = null;
    try (FileChannel file = open(folder, LinkOption.NOFOLLOW_LINKS)) {
      if (file.size() != Segment.fileBytes(ringBytes)) {
        throw new ProtocolException("the segment has " + file.size() + " bytes, not as agreed");
      }
      segment = new Segment(name, 1, ringBytes, file);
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

  private static FileChannel open(Path folder, OpenOption how) throws IOException {
    return FileChannel.open(
        folder.resolve(MEMORY), how, StandardOpenOption.READ, StandardOpenOption.WRITE);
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
    for (Path path : List.of(folder.resolve(MEMORY), folder.resolve(DOORBELL), folder)) {
      Resources.closeQuietly(() -> Files.deleteIfExists(path));
    }
  }

  /** Removes the files, and the segment too unless it was handed over. */
  @Override
  public void close() {
    Resources.closeQuietly(server);
    Resources.closeQuietly(segment);
    remove(folder);
  }
}
