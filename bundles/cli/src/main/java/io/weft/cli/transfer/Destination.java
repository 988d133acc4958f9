package io.weft.cli.transfer;

import io.weft.cli.shell.FileErrors;
import io.weft.cli.transfer.ProtectedPaths.Position;
import io.weft.cli.transfer.TransferMessage.Cancelled;
import io.weft.cli.transfer.TransferMessage.Entry;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Maps the entries of one transfer to paths, and checks that they may be written. Its errors go to
 * the sender, so they name paths relative to the receiving folder.
 */
final class Destination {
  /** Work on one entry. */
  interface Work<T> {
    T run() throws IOException;
  }

  /**
   * Where an entry goes.
   *
   * @param existing what had its name when it was checked
   */
  record Place(Entry entry, Path path, @Nullable FileStatus existing, TargetFolder parent) {
    Path folder() {
      return parent.path;
    }

    /** Returns the partial files beside it. */
    PartialFileIndex partials() {
      return parent.partials;
    }

    /** Returns the path as the sender knows it, in quotes. */
    String shown() {
      return Destination.shown(entry, path);
    }

    /** Runs work on the entry, and adds the entry's path to a failure. */
    <T> T attempt(Work<T> work) throws IOException {
      return Destination.attempt(entry, path, work);
    }
  }

  /** What a remembered name takes in memory, beyond its characters. */
  private static final int NAME_OVERHEAD_BYTES = 96;

  private final String owner;
  private final ReceiveFolder folder;
  private final MemoryQuota memory;

  /** The receiving folder, and then those below it. */
  private final List<TargetFolder> levels = new ArrayList<>();

  /** {@code owner} identifies the sender, whose partial files are kept apart from others'. */
  Destination(
      ReceiveFolder folder, ProtectedPaths protectedPaths, String owner, MemoryQuota memory) {
    this.folder = folder;
    this.owner = owner;
    this.memory = memory;
    Path root = folder.root();
    levels.add(new TargetFolder(null, root, protectedPaths.at(root), false, owner));
  }

  /** Forgets the folders of the last listing. */
  void rewind() {
    leaveTo(0);
  }

  /** Checks the next entry of a listing, without creating anything. */
  Place check(Entry entry) throws IOException {
    TargetFolder parent = parentOf(entry);
    return check(entry, parent, entry.name().in(parent.path));
  }

  /** As {@link #check}, for an entry that is to be written now. Its folders must have been made. */
  Place checkForWriting(Entry entry) throws IOException {
    TargetFolder parent = parentOf(entry);
    Path path = entry.name().in(parent.path);
    attempt(
        entry,
        path,
        () -> {
          parent.check();
          return parent;
        });
    return check(entry, parent, path);
  }

  private TargetFolder parentOf(Entry entry) throws ProtocolException {
    if (entry.depth() >= levels.size()) {
      throw new ProtocolException(PathBytes.quote(entry.name().bytes()) + " lies in no folder");
    }
    leaveTo(entry.depth());
    return levels.getLast();
  }

  private Place check(Entry entry, TargetFolder parent, Path path) throws IOException {
    if ((entry.depth() == 0 || parent.position.isHome()) && entry.name().folded().startsWith(".")) {
      throw new IOException(
          shown(entry, path)
              + " starts with a dot, which is refused directly in the receiving folder and in the home folder; send it inside a folder");
    }
    // If a name in a new folder is taken meanwhile, the rename finds that.
    FileStatus existing =
        parent.absent && entry.kind() == TransferMessage.Kind.FILE && !folder.overwrite()
            ? null
            : attempt(entry, path, () -> Optional.ofNullable(FileStatus.find(path))).orElse(null);
    Position position = parent.position.enter(entry.name(), existing);
    if (position.isProtected() || (position.leadsToProtected() && !entry.folder())) {
      throw new IOException(
          shown(entry, path) + " is refused, since the receiver's Weft has its own files there");
    }
    Place place = new Place(entry, path, existing, parent);
    if (existing != null) {
      checkType(place, existing);
      checkDistinct(place, existing);
    }
    if (entry.folder()) {
      levels.add(new TargetFolder(parent, path, position, existing == null, owner));
    }
    return place;
  }

  /** Checks that no earlier entry has the same name, on a file system that ignores case. */
  void checkCaseConflict(Place place) throws IOException {
    if (folder.ignoresCase()) {
      String name = place.entry.name().folded();
      if (!place.parent.names.add(name)) {
        throw new IOException(
            place.shown()
                + " differs only in case from another name, and the receiver's file system ignores case");
      }
      memory.take(name.length() + NAME_OVERHEAD_BYTES);
    }
  }

  /** Checks that the disk has room, unless the file system does not report its free space. */
  void checkFreeSpace(long bytes) throws IOException {
    long free;
    try {
      FileStore store = Files.getFileStore(folder.root());
      free = store.getTotalSpace() > 0 ? store.getUsableSpace() : Long.MAX_VALUE;
    } catch (IOException unknown) {
      return;
    }
    if (bytes > free) {
      throw new IOException(
          "the files need " + bytes + " bytes, and the receiver's disk has " + free + " free");
    }
  }

  /** Checks that an existing entry of this name has the same type. */
  static void checkType(Place place, FileStatus existing) throws IOException {
    boolean same =
        switch (place.entry.kind()) {
          case FILE, HARD_LINK -> existing.isFile();
          case FOLDER -> existing.isFolder();
          case SYMLINK -> existing.isSymlink();
        };
    if (!same) {
      throw new IOException(
          "%s exists as a %s, which is never followed or replaced by another type; move it away"
              .formatted(place.shown(), existing.typeName()));
    }
  }

  /** On a shared file system the source would count as its own copy, and a user may delete it. */
  private static void checkDistinct(Place place, FileStatus existing) throws IOException {
    if (place.entry.stamp() != 0 && place.entry.stamp() == existing.stamp()) {
      throw new IOException(
          place.shown() + " is the source itself and not a copy; receive into another folder");
    }
  }

  private void leaveTo(int depth) {
    while (levels.size() > depth + 1) {
      levels
          .removeLast()
          .names
          .forEach(name -> memory.release(name.length() + NAME_OVERHEAD_BYTES));
    }
  }

  private static <T> T attempt(Entry entry, Path path, Work<T> work) throws IOException {
    try {
      return work.run();
    } catch (SocketTimeoutException | Cancelled e) {
      throw e;
    } catch (FileAlreadyExistsException e) {
      throw new IOException(exists(shown(entry, path)), e);
    } catch (IOException e) {
      throw new IOException("cannot store " + shown(entry, path) + ": " + FileErrors.reason(e), e);
    }
  }

  static String exists(String shown) {
    return shown + " already exists; move it away, or run \"weft receive\" with --overwrite";
  }

  private static String shown(Entry entry, Path path) {
    int names = path.getNameCount();
    return PathBytes.quote(path.subpath(names - entry.depth() - 1, names));
  }
}
