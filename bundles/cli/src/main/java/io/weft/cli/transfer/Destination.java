package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.weft.cli.transfer.Message.Entry;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides where the entries of one transfer go, and whether they may. Its errors name paths from
 * the receiving folder down, since the sender is told them.
 */
final class Destination {
  private static final int OWNER_ALL = 0700;

  /** Work on one file. */
  interface Work<T> {
    T run() throws IOException;
  }

  /**
   * Where an entry goes, and what is there.
   *
   * @param taken whether something has its name
   * @param takenBytes the size of that
   * @param mayHold whether that could be the entry itself, stored by an earlier transfer
   */
  record Place(Path path, boolean taken, long takenBytes, boolean mayHold, Leftovers leftovers) {}

  /** A folder on the way to the current entry, and whether this transfer makes it. */
  private record Level(Entry entry, Path path, boolean fresh, Leftovers leftovers) {}

  private final Path root;
  private final Clashes clashes;
  private final String owner;
  private final Leftovers inRoot;
  private final List<Level> levels = new ArrayList<>();

  /** Takes the words that tell this sender's partial files from those of others. */
  Destination(Path root, Clashes clashes, String owner) {
    this.root = root;
    this.clashes = clashes;
    this.owner = owner;
    inRoot = new Leftovers(root, owner).scan();
  }

  boolean overwrites() {
    return clashes.overwrite();
  }

  /** Checks an offered entry, and makes nothing. */
  Place preview(Entry entry) throws IOException {
    while (levels.size() > entry.depth()) {
      levels.removeLast();
    }
    Path path = locate(entry);
    boolean inFreshFolder = !levels.isEmpty() && levels.getLast().fresh;
    return visit(entry, path, inFreshFolder ? null : checkWay(entry, path));
  }

  /** Forgets the folders of a listing that was only previewed. */
  void rewind() {
    levels.clear();
  }

  /** Checks an entry anew, and makes it if it is a folder. */
  Place enter(Entry entry) throws IOException {
    leaveTo(entry.depth());
    Path path = locate(entry);
    for (Level level : levels) {
      if (!Files.isDirectory(level.path, NOFOLLOW_LINKS)) {
        throw new IOException("a folder above " + shown(entry) + " was removed or replaced");
      }
    }
    BasicFileAttributes existing = checkWay(entry, path);
    if (entry.folder() && existing == null) {
      makeFolder(entry, path);
    }
    return visit(entry, path, existing);
  }

  private Place visit(Entry entry, Path path, @Nullable BasicFileAttributes existing) {
    Leftovers beside = levels.isEmpty() ? inRoot : levels.getLast().leftovers;
    if (entry.folder()) {
      Leftovers inside = new Leftovers(path, owner);
      levels.add(
          new Level(entry, path, existing == null, existing == null ? inside : inside.scan()));
    }
    if (existing == null) {
      return new Place(path, false, 0, false, beside);
    }
    boolean mayHold =
        !entry.folder() && clashes.mayStandFor(entry, existing) && Files.isReadable(path);
    return new Place(path, true, existing.size(), mayHold, beside);
  }

  /** Checks that a file can be written to its place. */
  void checkFree(Entry entry, Place place) throws IOException {
    if (place.taken && !clashes.overwrite()) {
      throw exists(entry);
    }
  }

  /** Checks that the disk has room. Some file systems cannot tell, and are trusted to. */
  void checkRoom(long bytes) throws IOException {
    long free;
    try {
      FileStore store = Files.getFileStore(root);
      free = store.getTotalSpace() > 0 ? store.getUsableSpace() : Long.MAX_VALUE;
    } catch (IOException unknown) {
      return;
    }
    if (bytes > free) {
      throw new IOException(
          "the files need " + bytes + " bytes, and the receiver's disk has " + free + " free");
    }
  }

  /** Leaves the deeper folders. Only now can new ones get their time: each file changed it. */
  void leaveTo(int depth) throws IOException {
    while (levels.size() > depth) {
      Level level = levels.removeLast();
      try {
        if (level.fresh) {
          FileTime time = FileTime.from(level.entry.modifiedNanos(), NANOSECONDS);
          Files.setLastModifiedTime(level.path, time);
        }
      } catch (IOException e) {
        throw unstored(level.entry, e);
      }
    }
  }

  private void makeFolder(Entry entry, Path path) throws IOException {
    try {
      Files.createDirectory(path, Modes.atCreation(entry.mode() | OWNER_ALL));
    } catch (FileAlreadyExistsException byAnotherSender) {
      checkWay(entry, path);
    } catch (IOException e) {
      throw unstored(entry, e);
    }
  }

  private Path locate(Entry entry) throws ProtocolException {
    if (entry.depth() != levels.size()) {
      throw new ProtocolException(FileNames.quote(entry.name()) + " lies in no folder");
    }
    return FileNames.resolve(levels.isEmpty() ? root : levels.getLast().path, entry.name());
  }

  /** Returns what has the entry's name now, if anything, unless that is in the way. */
  private @Nullable BasicFileAttributes checkWay(Entry entry, Path path) throws IOException {
    BasicFileAttributes existing;
    try {
      existing = Files.readAttributes(path, Modes.ATTRIBUTES, NOFOLLOW_LINKS);
    } catch (NoSuchFileException free) {
      return null;
    } catch (IOException e) {
      throw unstored(entry, e);
    }
    if (entry.folder() ? !existing.isDirectory() : !existing.isRegularFile()) {
      String kind =
          existing.isSymbolicLink() ? "symbolic link" : existing.isDirectory() ? "folder" : "file";
      throw new IOException(
          "%s exists as a %s%s, which is never replaced or followed; move it away"
              .formatted(shown(entry), existing.isOther() ? "special " : "", kind));
    }

    return existing;
  }

  /** Does work on the current entry, and names that in a failure. */
  <T> T explaining(Entry entry, Work<T> work) throws IOException {
    try {
      return work.run();
    } catch (SocketTimeoutException e) {
      throw e;
    } catch (IOException e) {
      throw unstored(entry, e);
    }
  }

  private IOException unstored(Entry entry, IOException failure) {
    return failure instanceof FileAlreadyExistsException
        ? exists(entry)
        : new IOException(
            "cannot store " + shown(entry) + ": " + Failures.reason(failure), failure);
  }

  private IOException exists(Entry entry) {
    return new IOException(
        shown(entry) + " already exists; move it away, or run \"weft receive\" with --overwrite");
  }

  /** Returns the current entry's path as the sender knows it. */
  private String shown(Entry entry) {
    StringBuilder path = new StringBuilder();
    for (Level level : levels.subList(0, entry.depth())) {
      path.append(level.entry.name()).append('/');
    }
    return FileNames.quote(path.append(entry.name()));
  }
}
