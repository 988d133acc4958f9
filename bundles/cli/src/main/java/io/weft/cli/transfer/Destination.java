package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.weft.cli.transfer.Message.Entry;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides where the entries of one listing go, and whether they may. Its errors name paths from the
 * receiving folder down, since the sender is told them.
 */
final class Destination {
  private static final int OWNER_ALL = 0700;

  /** A folder on the way to the current entry, and whether this transfer makes it. */
  private record Level(Entry entry, Path path, boolean fresh) {}

  private final Path root;
  private final boolean overwrite;
  private final List<Level> levels = new ArrayList<>();

  Destination(Path root, boolean overwrite) {
    this.root = root;
    this.overwrite = overwrite;
  }

  /**
   * Checks an offered entry, writing nothing, and returns the size of the file it would replace.
   */
  long preview(Entry entry) throws IOException {
    while (levels.size() > entry.depth()) {
      levels.removeLast();
    }
    Path path = locate(entry);
    boolean inFreshFolder = !levels.isEmpty() && levels.getLast().fresh;
    BasicFileAttributes existing = inFreshFolder ? null : checkWay(entry, path);
    if (entry.folder()) {
      levels.add(new Level(entry, path, existing == null));
    }
    return existing == null || entry.folder() ? 0 : existing.size();
  }

  /** Checks an entry anew, makes it if it is a folder, and returns its path. */
  Path enter(Entry entry) throws IOException {
    leaveTo(entry.depth());
    Path path = locate(entry);
    for (Level level : levels) {
      if (!Files.isDirectory(level.path, NOFOLLOW_LINKS)) {
        throw new IOException("a folder above " + shown(entry) + " was removed or replaced");
      }
    }
    boolean fresh = checkWay(entry, path) == null;
    if (entry.folder()) {
      if (fresh) {
        makeFolder(entry, path);
      }
      levels.add(new Level(entry, path, fresh));
    }
    return path;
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
      existing = Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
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
    if (!entry.folder() && !overwrite) {
      throw exists(entry);
    }
    return existing;
  }

  /** Explains a failure to store the current entry. */
  IOException unstored(Entry entry, IOException failure) {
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
  String shown(Entry entry) {
    StringBuilder path = new StringBuilder();
    for (Level level : levels.subList(0, entry.depth())) {
      path.append(level.entry.name()).append('/');
    }
    return FileNames.quote(path.append(entry.name()));
  }
}
