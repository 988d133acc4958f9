package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.weft.cli.transfer.TransferMessage.Entry;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;

/**
 * A file that has a temporary name until it is complete. It is kept if its transfer is interrupted,
 * so that a later transfer can resume it. It has one writer at a time: a map tracks this process's
 * writers, and a file lock excludes other processes.
 */
final class PartialFile implements Closeable {
  /** A shorter partial file is sent again, which is faster than the round trips to resume it. */
  static final long MIN_RESUMED_BYTES = 128 * 1024;

  /**
   * A new run of a transfer evicts a writer that has been idle this long. A receiver takes far
   * longer to detect that a sender's host is down.
   */
  private static final Duration STALL_TIMEOUT = Duration.ofSeconds(2);

  /** Write-back starts after this many bytes, so that the final sync is short. */
  private static final long WRITEBACK_BYTES = 32 << 20;

  private static final int OWNER_READ_WRITE = 0600;

  private static final Map<Path, PartialFile> OPEN = new ConcurrentHashMap<>();

  private final Path temporary;
  private final Entry entry;
  private final FileChannel channel;
  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile long usedAtNanos = System.nanoTime();
  private volatile boolean evicted;
  private volatile boolean finished;
  private final DiskSync disk;
  private boolean keepOnClose;
  private boolean renamed;
  private boolean endsInHole;
  private boolean fillsHoles;
  private long unforcedBytes;
  private Future<?> writeback = CompletableFuture.completedFuture(null);

  private PartialFile(Path temporary, Entry entry, FileChannel channel, DiskSync disk) {
    this.disk = disk;
    this.temporary = temporary;
    this.entry = entry;
    this.channel = channel;
  }

  /** Starts an empty file. */
  static PartialFile create(Path temporary, Entry entry, DiskSync disk) throws IOException {
    FileChannel channel =
        FileChannel.open(temporary, Set.of(CREATE_NEW, READ, WRITE), Permissions.atCreation(entry));
    if (entry.size() >= MIN_RESUMED_BYTES) {
      // On a file system without locks, no other process can adopt the file either.
      var _ = lock(channel, false);
    }
    return new PartialFile(temporary, entry, channel, disk).opened();
  }

  /** Takes over an earlier partial file under a new name, or else starts an empty file. */
  static PartialFile adopt(Path earlier, Path temporary, Entry entry, DiskSync disk)
      throws IOException {
    PartialFile holder = OPEN.get(earlier);
    if (holder != null
        && holder.entry.size() == entry.size()
        && holder.entry.modifiedNanos() == entry.modifiedNanos()) {
      holder.evictIfStalled();
    }
    if (unused(earlier) && !hasOtherNames(earlier)) {
      FileChannel channel = null;
      try (PartialFile model = create(temporary, entry, disk)) {
        channel = reopenLike(model.temporary, earlier);
      } catch (IOException unusable) {
        // The file is then sent from its start.
      }
      if (channel != null && lock(channel, false) && take(earlier, temporary)) {
        PartialFile adopted = new PartialFile(temporary, entry, channel, disk);
        adopted.keepOnClose = true;
        return adopted.opened();
      }
      Resources.closeQuietly(channel);
    }
    return create(temporary, entry, disk);
  }

  /** Gives a file of the model's owner the model's permissions, and opens it to read and write. */
  private static FileChannel reopenLike(Path model, Path file) throws IOException {
    if (!FileStatus.UNIX) {
      return FileChannel.open(file, READ, WRITE, NOFOLLOW_LINKS);
    }
    if (!Files.getOwner(file, NOFOLLOW_LINKS).equals(Files.getOwner(model))) {
      throw new IOException("it belongs to another user");
    }
    FileStatus wanted = FileStatus.of(model);
    Permissions.set(file, wanted, OWNER_READ_WRITE);
    FileChannel channel = FileChannel.open(file, READ, WRITE, NOFOLLOW_LINKS);
    try {
      Permissions.set(file, wanted, wanted.permissions());
    } catch (IOException e) {
      channel.close();
      throw e;
    }
    return channel;
  }

  private static boolean hasOtherNames(Path file) {
    try {
      return FileStatus.of(file, NOFOLLOW_LINKS).links() != 1;
    } catch (IOException gone) {
      return true;
    }
  }

  /** Claims a file by an atomic rename, which only one claimant or its last writer can win. */
  private static boolean take(Path earlier, Path temporary) {
    try {
      Files.move(earlier, temporary, ATOMIC_MOVE);
      if (!hasOtherNames(temporary)) {
        return true;
      }
      Files.delete(temporary);
      return false;
    } catch (IOException taken) {
      return false;
    }
  }

  static void removeIfUnused(Path earlier) {
    if (unused(earlier)) {
      Resources.closeQuietly(() -> Files.deleteIfExists(earlier));
    }
  }

  private static boolean unused(Path earlier) {
    // Closing any descriptor of a file would end this process's lock on it.
    if (OPEN.containsKey(earlier)) {
      return false;
    }
    try (FileChannel probe = FileChannel.open(earlier, READ, NOFOLLOW_LINKS)) {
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

  private void evictIfStalled() throws IOException {
    long seen = usedAtNanos;
    try {
      long left = seen + STALL_TIMEOUT.toNanos() - System.nanoTime();
      if (!closed.await(left, NANOSECONDS) && usedAtNanos == seen && !finished) {
        evicted = true;
        channel.close();
        OPEN.remove(temporary);
      }
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
  }

  Path path() {
    return temporary;
  }

  long size() throws IOException {
    return channel.size();
  }

  /** Reads the next chunk, beginning at the start of the file. */
  void read(ByteBuffer chunk) throws IOException {
    use();
    ContentCopier.reader(channel, () -> new EOFException("its partial file has shrunk"))
        .apply(chunk);
  }

  /** Truncates the file, and continues writing at its new end. */
  void truncate(long bytes) throws IOException {
    channel.truncate(bytes).position(bytes);
  }

  void write(ByteBuffer chunk) throws IOException {
    use();
    keepOnClose = false; // so that a failure on a full disk frees the space
    unforcedBytes += chunk.remaining();
    while (chunk.hasRemaining()) {
      channel.write(chunk);
    }
    if (unforcedBytes >= WRITEBACK_BYTES && writeback.isDone()) {
      DiskSync.await(writeback);
      writeback = disk.start(this::writeBack);
      unforcedBytes = 0;
    }
    endsInHole = false;
    keepOnClose = true;
  }

  private void writeBack() throws IOException {
    try {
      channel.force(false);
    } catch (IOException e) {
      if (!LinuxFiles.lacksSync(temporary)) {
        throw e;
      }
    }
  }

  /** Makes {@link #skip} write zeros, for a file system that can only append to a file. */
  void fillHoles() {
    fillsHoles = true;
  }

  /** Leaves a hole of that many bytes. */
  void skip(long bytes) throws IOException {
    if (fillsHoles) {
      ByteBuffer zeros = ByteBuffer.allocate((int) Math.min(bytes, ContentCopier.CHUNK_BYTES));
      for (long left = bytes; left > 0; left -= zeros.limit()) {
        write(zeros.clear().limit((int) Math.min(left, zeros.capacity())));
      }
      return;
    }
    use();
    channel.position(channel.position() + bytes);
    endsInHole = true;
  }

  /** Ends the writing. The file keeps its temporary name. */
  void finish() throws IOException {
    use();
    finished = true;
    discard();
    if (endsInHole) {
      // A channel can lengthen a file only by writing, and this block is freed again.
      long length = channel.position();
      channel.write(ByteBuffer.allocate(1), length + ContentCopier.CHUNK_BYTES);
      channel.truncate(length);
    }
    DiskSync.await(writeback);
    channel.close(); // where a network file system reports a failed write
  }

  private void use() throws IOException {
    if (evicted) {
      throw new IOException("a later run of this transfer has taken over");
    }
    usedAtNanos = System.nanoTime();
  }

  /** Notes that the temporary name is gone, so that {@link #close} has nothing to delete. */
  void renamed() {
    renamed = true;
  }

  /** Makes {@link #close} delete the file. */
  void discard() {
    keepOnClose = false;
  }

  @Override
  public void close() throws IOException {
    if (closed.getCount() == 0) {
      return;
    }
    try {
      DiskSync.await(writeback);
    } catch (IOException notOnDisk) {
      // The kernel reports the error only once, so a later run would trust the file.
      discard();
    }
    Resources.closeQuietly(channel);
    try {
      if (!keepOnClose && !evicted && !renamed) {
        Files.deleteIfExists(temporary);
      }
    } finally {
      OPEN.remove(temporary);
      closed.countDown();
    }
  }
}
