package io.weft.launcher;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.weft.ConfigException;
import io.weft.internal.files.TemporaryFolder;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A private temporary folder for Felix's bundle cache. The owning process holds a file lock in it,
 * so that a later start can tell which folders are stale. A process ID could not show that across
 * containers or hosts.
 */
final class FelixCacheFolder implements Closeable {
  private static final Log LOG = Log.sanitizing("io.weft.launcher");
  private static final String PREFIX = "weft-felix-";

  /** Marks this process's folders. Closing any channel to one's lock file would drop the lock. */
  private static final String OWN_PREFIX =
      PREFIX + Long.toHexString(ThreadLocalRandom.current().nextLong()) + "-";

  private static final String LOCK = "lock";
  private static final String STORAGE = "cache";

  /**
   * A live folder has no lock file, or an empty one, only for a moment, as it is made or removed.
   */
  private static final Duration UNLOCKED_AGE = Duration.ofHours(1);

  private final Path parent;
  private final Path folder;
  private final FileChannel lock;

  private FelixCacheFolder(Path parent, Path folder, FileChannel lock) {
    this.parent = parent;
    this.folder = folder;
    this.lock = lock;
  }

  static FelixCacheFolder create(Path parent) throws IOException {
    try {
      return lock(parent, Files.createTempDirectory(parent, OWN_PREFIX));
    } catch (IOException e) {
      String reason = e instanceof NoSuchFileException ? "no such folder" : Text.fileReason(e);
      throw new ConfigException(
          "cannot make a folder in %s (%s): %s".formatted(parent, reason, TemporaryFolder.ADVICE),
          e);
    }
  }

  private static FelixCacheFolder lock(Path parent, Path folder) throws IOException {
    try {
      FileChannel lock = FileChannel.open(folder.resolve(LOCK), CREATE_NEW, WRITE);
      try {
        // No clean-up touches the file while it is empty. The write also shows a full disk.
        tryLock(lock);
        lock.write(ByteBuffer.allocate(1));
      } catch (IOException e) {
        lock.close();
        throw e;
      }
      return new FelixCacheFolder(parent, folder, lock);
    } catch (IOException e) {
      deleteTree(folder);
      throw e;
    }
  }

  Path storage() {
    return folder.resolve(STORAGE);
  }

  /** Removes the folders that killed processes of this user left beside this one. */
  void removeStaleFolders() {
    String[] names = parent.toFile().list();
    for (String name : names == null ? new String[0] : names) {
      if (name.startsWith(PREFIX) && !name.startsWith(OWN_PREFIX)) {
        try {
          removeIfStale(new File(parent.toFile(), name).toPath());
        } catch (NoSuchFileException e) {
          // Its owner or another clean-up was quicker.
        } catch (IOException | RuntimeException e) {
          LOG.debug("could not sweep " + name, e);
        }
      }
    }
  }

  private void removeIfStale(Path other) throws IOException {
    if (!Files.isDirectory(other, NOFOLLOW_LINKS)
        || !Files.getOwner(other, NOFOLLOW_LINKS).equals(Files.getOwner(folder))) {
      return;
    }
    Instant changed = Files.getLastModifiedTime(other, NOFOLLOW_LINKS).toInstant();
    boolean old = changed.plus(UNLOCKED_AGE).isBefore(Instant.now());
    Path file = other.resolve(LOCK);
    if (Files.isRegularFile(file, NOFOLLOW_LINKS) && (old || Files.size(file) > 0)) {
      try (FileChannel channel = FileChannel.open(file, WRITE, NOFOLLOW_LINKS)) {
        if (tryLock(channel)) {
          remove(other, channel);
        }
      }
    } else if (old) {
      deleteTree(other);
    }
  }

  /** On a file system without locks nobody gets one, so nothing is removed there. */
  private static boolean tryLock(FileChannel channel) {
    try {
      return channel.tryLock() != null;
    } catch (IOException | OverlappingFileLockException e) {
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    // Only once, since anybody may take the name afterwards.
    if (lock.isOpen()) {
      remove(folder, lock);
    }
  }

  /** The lock goes last, so that the next clean-up finishes a removal that was cut short. */
  private static void remove(Path folder, FileChannel lock) throws IOException {
    try (lock) {
      deleteTree(folder.resolve(STORAGE));
    }
    deleteTree(folder);
  }

  private static void deleteTree(Path path) throws IOException {
    if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
      try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
        for (Path child : children) {
          deleteTree(child);
        }
      } catch (NoSuchFileException gone) {
        return;
      }
    }
    Files.deleteIfExists(path);
  }
}
