package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.weft.cli.transfer.Message.Entry;
import io.weft.support.Resources;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/**
 * A file that has a temporary name until it is whole. If its transfer breaks off it stays, and a
 * later one can adopt it. It has one writer at a time: this process knows its own writers, and a
 * lock keeps out those of others.
 */
final class PartialFile implements Closeable {

  /**
   * A writer that has been idle for this long gives way to a new run of its transfer. A receiver
   * takes far longer to find out that a sender's host has gone.
   */
  private static final Duration STALL = Duration.ofSeconds(2);

  private static final Map<Path, PartialFile> OPEN = new ConcurrentHashMap<>();
  private static final Object RENAMING = new Object();

  private final Path temporary;
  private final Entry entry;
  private final FileChannel channel;
  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile long usedAtNanos = System.nanoTime();
  private volatile boolean evicted;
  private boolean worthKeeping;

  private PartialFile(Path temporary, Entry entry, FileChannel channel) {
    this.temporary = temporary;
    this.entry = entry;
    this.channel = channel;
  }

  /** Starts an empty file. */
  static PartialFile create(Path temporary, Entry entry) throws IOException {
    FileChannel channel =
        FileChannel.open(
            temporary,
            Set.of(CREATE_NEW, READ, WRITE),
            Modes.atCreation(entry.mode() | Modes.OWNER_READ));
    // Where there are no locks, nobody adopts it either.
    var _ = lock(channel, false);
    return new PartialFile(temporary, entry, channel).opened();
  }

  /** Goes on with a leftover under a new name, or starts an empty file if that cannot be had. */
  static PartialFile adopt(Path leftover, Path temporary, Entry entry) throws IOException {
    PartialFile holder = OPEN.get(leftover);
    if (holder != null && holder.entry.equals(entry)) {
      holder.giveWayIfStalled();
    }
    if (unused(leftover) && !Modes.hasOtherNames(leftover)) {
      FileChannel channel = null;
      try (PartialFile model = create(temporary, entry)) {
        channel = Modes.reopenLike(model.temporary, leftover);
      } catch (IOException unusable) {
        // The file then comes from its start.
      }
      if (channel != null && lock(channel, false) && take(leftover, temporary)) {
        PartialFile adopted = new PartialFile(temporary, entry, channel);
        adopted.worthKeeping = true;
        return adopted.opened();
      }
      Resources.closeQuietly(channel);
    }
    return create(temporary, entry);
  }

  /** Of all who want a file, and its last writer who may be publishing it, only one succeeds. */
  private static boolean take(Path leftover, Path temporary) {
    try {
      Files.move(leftover, temporary, ATOMIC_MOVE);
      if (!Modes.hasOtherNames(temporary)) {
        return true;
      }
      Files.delete(temporary);
      return false;
    } catch (IOException taken) {
      return false;
    }
  }

  static void removeIfUnused(Path leftover) {
    if (unused(leftover)) {
      Resources.closeQuietly(() -> Files.deleteIfExists(leftover));
    }
  }

  private static boolean unused(Path leftover) {
    // Closing any descriptor of a file would end this process's lock on it.
    if (OPEN.containsKey(leftover)) {
      return false;
    }
    try (FileChannel probe = FileChannel.open(leftover, READ, NOFOLLOW_LINKS)) {
      return lock(probe, true);
    } catch (IOException gone) {
      return false;
    }
  }

  private static boolean lock(FileChannel channel, boolean shared) {
    try {
      return channel.tryLock(0, Long.MAX_VALUE, shared) != null;
    } catch (IOException | OverlappingFileLockException unavailable) {
      return false;
    }
  }

  private PartialFile opened() {
    OPEN.put(temporary, this);
    return this;
  }

  private void giveWayIfStalled() throws IOException {
    long seen = usedAtNanos;
    try {
      long left = seen + STALL.toNanos() - System.nanoTime();
      if (!closed.await(left, NANOSECONDS) && usedAtNanos == seen) {
        evicted = true;
        channel.close();
        OPEN.remove(temporary);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }

  long size() throws IOException {
    return channel.size();
  }

  /** Reads on, from the start. */
  void read(ByteBuffer chunk) throws IOException {
    use();
    Contents.reader(channel, () -> new EOFException("its partial file has shrunk")).apply(chunk);
  }

  /** Drops all but that many bytes, after which writing goes on. */
  void cut(long bytes) throws IOException {
    channel.truncate(bytes).position(bytes);
  }

  void write(ByteBuffer chunk) throws IOException {
    use();
    worthKeeping = false; // if the disk is full, it gets its room back
    while (chunk.hasRemaining()) {
      channel.write(chunk);
    }
    worthKeeping = true;
  }

  private void use() throws IOException {
    if (evicted) {
      throw new IOException("a later run of this transfer has taken over");
    }
    usedAtNanos = System.nanoTime();
  }

  /** Has {@link #close} remove it. */
  void discard() {
    worthKeeping = false;
  }

  /**
   * Gives the file its final name in one step.
   *
   * @throws FileAlreadyExistsException if the name is taken and {@code overwrite} is false
   */
  void publish(Path target, boolean overwrite) throws IOException {
    use();
    discard();
    channel.close(); // where a network file system reports a failed write
    Files.setLastModifiedTime(temporary, FileTime.from(entry.modifiedNanos(), NANOSECONDS));
    if (overwrite) {
      Files.move(temporary, target, ATOMIC_MOVE);
      return;
    }
    try {
      // Unlike a rename, a link fails if the name is taken, whichever process took it.
      Files.createLink(target, temporary);
    } catch (FileAlreadyExistsException e) {
      throw e;
    } catch (FileSystemException | UnsupportedOperationException noHardLinks) {
      synchronized (RENAMING) {
        Files.move(temporary, target);
      }
    }
  }

  @Override
  public void close() throws IOException {
    Resources.closeQuietly(channel);
    try {
      if (!worthKeeping && !evicted) {
        Files.deleteIfExists(temporary);
      }
    } finally {
      OPEN.remove(temporary);
      closed.countDown();
    }
  }
}
