package io.weft.launcher;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.weft.ConfigException;
import io.weft.internal.log.Log;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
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

  /** A live folder is without its lock file only for a moment, as it is made or removed. */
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
    Path folder;
    try {
      folder = Files.createTempDirectory(parent, OWN_PREFIX);
    } catch (IOException e) {
      throw new ConfigException(
          "cannot make a folder in %s (%s): name a writable one with -Djava.io.tmpdir=FOLDER"
              .formatted(parent, e.getClass().getSimpleName()),
          e);
    }
    try {
      // The file gets its name once it is locked, so that no clean-up finds it unlocked.
      Path unnamed = folder.resolve("new");
      FileChannel lock = FileChannel.open(unnamed, CREATE_NEW, WRITE);
      try {
        tryLock(lock);
        Files.move(unnamed, folder.resolve(LOCK));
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
    if (Files.isRegularFile(other.resolve(LOCK), NOFOLLOW_LINKS)) {
      try (FileChannel channel = FileChannel.open(other.resolve(LOCK), WRITE, NOFOLLOW_LINKS)) {
        if (tryLock(channel)) {
          remove(other, channel);
        }
      }
    } else {
      Instant changed = Files.getLastModifiedTime(other, NOFOLLOW_LINKS).toInstant();
      if (changed.plus(UNLOCKED_AGE).isBefore(Instant.now())) {
        deleteTree(other);
      }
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
