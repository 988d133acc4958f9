package io.weft.cli.transfer;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.weft.support.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** A file that has a temporary name until it is whole. It is removed if the JVM exits first. */
final class PartialFile implements Closeable {
  private static final int OWNER_READ = 0400;
  private static final Set<Path> OPEN = ConcurrentHashMap.newKeySet();

  /** Shared by those who create a file; exclusive for the clean-up at exit. */
  private static final ReadWriteLock EXIT = new ReentrantReadWriteLock();

  private static final Object RENAMING = new Object();
  private static boolean exiting; // guarded by EXIT

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(PartialFile::removeAll, "weft-partial-files"));
  }

  private final Path temporary;
  private final Path target;
  private final FileChannel channel;

  private PartialFile(Path temporary, Path target, FileChannel channel) {
    this.temporary = temporary;
    this.target = target;
    this.channel = channel;
  }

  /** Starts a file beside {@code target}, and so on the same file system. */
  static PartialFile create(Path target, int mode) throws IOException {
    String random = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    Path temporary = target.resolveSibling(".weft-" + random + ".part");
    EXIT.readLock().lock();
    try {
      if (exiting) {
        throw new IOException("the receiver is stopping");
      }
      FileChannel channel =
          FileChannel.open(
              temporary, Set.of(CREATE_NEW, WRITE), Modes.atCreation(mode | OWNER_READ));
      OPEN.add(temporary);
      return new PartialFile(temporary, target, channel);
    } finally {
      EXIT.readLock().unlock();
    }
  }

  void write(ByteBuffer chunk) throws IOException {
    while (chunk.hasRemaining()) {
      channel.write(chunk);
    }
  }

  /**
   * Gives the file its final name in one step.
   *
   * @throws FileAlreadyExistsException if the name is taken and {@code overwrite} is false
   */
  void publish(long modifiedNanos, boolean overwrite) throws IOException {
    channel.close(); // where a network file system reports a failed write
    Files.setLastModifiedTime(temporary, FileTime.from(modifiedNanos, NANOSECONDS));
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
    Files.deleteIfExists(temporary);
    OPEN.remove(temporary);
  }

  private static void removeAll() {
    EXIT.writeLock().lock();
    try {
      exiting = true;
      for (Path temporary : OPEN) {
        Resources.closeQuietly(() -> Files.deleteIfExists(temporary));
      }
    } finally {
      EXIT.writeLock().unlock();
    }
  }
}
