package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.weft.cli.shell.FileErrors;
import io.weft.cli.transfer.Destination.Place;
import io.weft.cli.transfer.DiskSync.Action;
import io.weft.cli.transfer.FileStatus.Identity;
import io.weft.cli.transfer.PartialFileIndex.Partial;
import io.weft.cli.transfer.TransferMessage.Entry;
import io.weft.cli.transfer.TransferMessage.Kind;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.CopyOption;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Writes the entries of one transfer to disk in batches. It syncs the contents of a batch's files
 * together, and only then gives them their final names. So a file with its final name is always
 * complete, even after a power cut. The next batch arrives while one is being synced.
 */
final class BatchWriter implements Closeable {
  private static final int BATCH_ENTRIES = 4096;
  private static final long BATCH_BYTES = 64 << 20;
  private static final Duration BATCH_TIME = Duration.ofSeconds(5);

  /** What a remembered file takes in memory, beyond its path. */
  private static final int LINK_OVERHEAD_BYTES = 192;

  private static final int MAX_WARNING_CHARS = 16_000;
  private static final Object RENAMING = new Object();

  /** What is left to do for an entry once the contents before it are on disk. */
  private record Pending(Place place, Action action) {}

  /** Entries whose contents are synced together. */
  private static final class Batch {
    final List<Pending> pending = new ArrayList<>();
    final List<PartialFile> files = new ArrayList<>();
    final long startNanos = System.nanoTime();
    long bytes;
    List<Future<?>> writes = List.of();

    boolean isFull() {
      return pending.size() >= BATCH_ENTRIES
          || bytes >= BATCH_BYTES
          || System.nanoTime() - startNanos > BATCH_TIME.toNanos();
    }

    /** Deletes the files that have not got their names. */
    void clear() {
      files.forEach(PartialFile::discard);
      files.forEach(Resources::closeQuietly);
      files.clear();
      pending.clear();
      writes = List.of();
    }
  }

  /** What a file system may lack, with one warning for each transfer. */
  private enum Lack {
    TIMES,
    RENAME,
    SYNC
  }

  /** A stored file that has more names to come. */
  private record Original(Path path, Identity identity) {}

  private final ReceiveFolder folder;
  private final MemoryQuota memory;
  private final TransferListener listener;
  private final StringJoiner warnings = new StringJoiner("\n");
  private final DiskSync disk = new DiskSync();
  private final Deque<Place> newFolders = new ArrayDeque<>();
  private final Map<Long, Original> originals = new HashMap<>();
  private final Set<Lack> lacks = EnumSet.noneOf(Lack.class);
  private @Nullable IOException firstRefusal;
  private int refusals;
  private int omittedWarnings;
  private Batch arriving = new Batch();
  private Batch syncing = new Batch();

  BatchWriter(ReceiveFolder folder, MemoryQuota memory, TransferListener listener) {
    this.listener = listener;
    this.folder = folder;
    this.memory = memory;
  }

  /** Returns whether an existing entry of this name could be a copy from an earlier transfer. */
  boolean mayHold(Place place) throws IOException {
    Entry entry = place.entry();
    FileStatus existing = place.existing();
    if (existing == null || entry.folder()) {
      return existing != null;
    }
    if (entry.kind() == Kind.SYMLINK) {
      return entry.target().equals(FileName.of(PathBytes.of(Files.readSymbolicLink(place.path()))));
    }
    if (existing.size() != entry.size() || !Files.isReadable(place.path())) {
      return false;
    }
    // A file that may be replaced is to end with the entry's time and permissions.
    return !folder.overwrite()
        || (Math.floorDiv(existing.modifiedNanos(), 1_000_000_000)
                == Math.floorDiv(entry.modifiedNanos(), 1_000_000_000)
            && folder.permissions().matches(entry, place.path(), existing));
  }

  /** Checks that an entry can be written to its place. */
  void checkFree(Place place) throws IOException {
    if (place.existing() != null && !folder.overwrite()) {
      throw new IOException(Destination.exists(place.shown()));
    }
  }

  /** Accepts an existing file with the same contents as the entry's copy. */
  void keep(Place place) throws IOException {
    defer(
        place,
        () -> {
          adoptExisting(place);
          remember(place);
          place.partials().remove(place.entry().name());
        });
  }

  void addFolder(Place place) throws IOException {
    leaveTo(place.entry().depth());
    if (place.attempt(() -> makeFolder(place))) {
      newFolders.addLast(place);
    }
    defer(place, () -> disk.add(place.path(), place.path()));
  }

  /** Returns whether the folder is new. */
  private boolean makeFolder(Place place) throws IOException {
    disk.watch(place.folder());
    try {
      Files.createDirectory(place.path(), Permissions.atCreation(place.entry()));
    } catch (FileAlreadyExistsException e) {
      FileStatus existing = FileStatus.of(place.path(), NOFOLLOW_LINKS);
      Destination.checkType(place, existing);
      restrict(place, existing);
      return false;
    }
    folder.permissions().complete(place.entry(), place.path());
    return true;
  }

  /** Commits before a large file, so that complete files do not wait for it to arrive. */
  void commitIfLarge(Entry file) throws IOException {
    if (file.size() >= BATCH_BYTES) {
      commit();
    }
  }

  /** Starts a file, from this sender's longest partial one if it {@code resumes}. */
  PartialFile open(Place place, boolean resumes) throws IOException {
    disk.watch(place.folder());
    Entry entry = place.entry();
    Path temporary = place.partials().newPath(entry.name());
    if (!folder.seeks()) {
      PartialFile file = PartialFile.create(temporary, entry, disk);
      file.fillHoles();
      return file;
    }
    Optional<Partial> partial = resumes ? place.partials().longest(entry.name()) : Optional.empty();
    return partial.isPresent()
        ? PartialFile.adopt(partial.get().path(), temporary, entry, disk)
        : PartialFile.create(temporary, entry, disk);
  }

  /** Adds a complete file to the batch. */
  void addFile(Place place, PartialFile file) throws IOException {
    arriving.files.add(file);
    disk.add(place.folder(), file.path());
    leaveTo(place.entry().depth());
    arriving.bytes += place.entry().size();
    defer(
        place,
        () -> {
          folder.permissions().complete(place.entry(), file.path());
          setTime(place, file.path());
          if (publish(file.path(), place)) {
            file.renamed();
          }
          file.close();
          remember(place);
          place.partials().remove(place.entry().name());
        });
  }

  void addLink(Place place) throws IOException {
    leaveTo(place.entry().depth());
    defer(
        place,
        () -> {
          Path temporary = place.partials().newPath(place.entry().name());
          try {
            if (place.entry().kind() == Kind.SYMLINK) {
              storeSymlink(place, temporary);
            } else {
              storeHardLink(place, temporary);
            }
          } finally {
            Files.deleteIfExists(temporary);
          }
        });
  }

  private void storeSymlink(Place place, Path temporary) throws IOException {
    byte[] target = place.entry().target().bytes();
    FileStatus existing = FileStatus.find(place.path());
    if (existing == null) {
      LinuxFiles.symlink(place.path(), target);
    } else if (existing.isSymlink()
        && mayHold(new Place(place.entry(), place.path(), existing, place.parent()))) {
      return;
    } else if (existing.isSymlink() && folder.overwrite()) {
      LinuxFiles.symlink(temporary, target);
      Files.move(temporary, place.path(), ATOMIC_MOVE);
    } else {
      throw new FileAlreadyExistsException(null);
    }
    try {
      setTimeOrFail(place, place.path());
    } catch (IOException unsupported) {
      // Many systems cannot set the time of a link.
    }
  }

  private void storeHardLink(Place place, Path temporary) throws IOException {
    Original original = originals.get(place.entry().linkId());
    if (original == null) {
      throw new ProtocolException("it is a hard link to no file of this transfer");
    }
    if (!FileStatus.of(original.path, NOFOLLOW_LINKS).identity().equals(original.identity)) {
      throw new IOException("the file that it is a hard link to was replaced; send it again");
    }
    FileStatus existing = FileStatus.find(place.path());
    if (existing != null && existing.identity().equals(original.identity)) {
      return;
    }
    try {
      Files.createLink(temporary, original.path);
    } catch (FileSystemException | UnsupportedOperationException noHardLinks) {
      Files.copy(original.path, temporary, NOFOLLOW_LINKS);
      folder.permissions().restrict(place.entry(), temporary, FileStatus.of(temporary));
      setTime(place, temporary);
      disk.forceOrSkip(temporary);
    }
    var _ = publish(temporary, place);
  }

  /** Gives a whole file its final name in one step. Returns false if its old name may remain. */
  private boolean publish(Path temporary, Place place) throws IOException {
    if (folder.overwrite() && folder.renames()) {
      Files.move(temporary, place.path(), ATOMIC_MOVE);
      return true;
    }
    if (folder.overwrite()) {
      copyToPlace(temporary, place, REPLACE_EXISTING);
      return false;
    }
    if (folder.renames() && LinuxFiles.tryRenameIfFree(temporary, place.path())) {
      return true;
    }
    try {
      renameIfFree(temporary, place);
    } catch (FileAlreadyExistsException e) {
      // An earlier run of this transfer may have stored it.
      if (!Files.isRegularFile(place.path(), NOFOLLOW_LINKS)
          || Files.mismatch(temporary, place.path()) >= 0) {
        throw e;
      }
      adoptExisting(place);
    }
    return false;
  }

  private void renameIfFree(Path temporary, Place place) throws IOException {
    try {
      // Unlike a rename, a link fails if the name is taken, whichever process took it.
      Files.createLink(place.path(), temporary);
    } catch (FileAlreadyExistsException e) {
      throw e;
    } catch (FileSystemException | UnsupportedOperationException noHardLinks) {
      if (!folder.renames()) {
        copyToPlace(temporary, place);
        return;
      }
      synchronized (RENAMING) {
        Files.move(temporary, place.path());
      }
    }
  }

  private void copyToPlace(Path temporary, Place place, CopyOption... options) throws IOException {
    warnOnce(
        "cannot rename files there, so a power cut can leave part of one under its final name",
        Lack.RENAME);
    Files.copy(temporary, place.path(), options);
    setTime(place, place.path());
    disk.forceOrSkip(place.path());
  }

  /** Syncs and restricts an existing file, since its writer may have done neither. */
  private void adoptExisting(Place place) throws IOException {
    FileStatus existing = FileStatus.of(place.path(), NOFOLLOW_LINKS);
    Destination.checkType(place, existing);
    restrict(place, existing);
    disk.add(place.folder(), place.path());
  }

  private void restrict(Place place, FileStatus existing) throws IOException {
    Optional<String> change = folder.permissions().restrict(place.entry(), place.path(), existing);
    if (change.isPresent()) {
      warn("changed the mode of the existing " + place.shown() + " " + change.get());
    }
  }

  private void warnOnce(String warning, Lack lack) {
    if (lacks.add(lack)) {
      warn(warning);
    }
  }

  private void warn(String warning) {
    listener.warned(warning);
    if (warnings.length() + warning.length() < MAX_WARNING_CHARS) {
      warnings.add(warning);
    } else {
      omittedWarnings++;
    }
  }

  /** Returns the warnings for the sender, one per line, as many as fit in a message. */
  String warnings() {
    return warnings + (omittedWarnings == 0 ? "" : "\nhas " + omittedWarnings + " more warnings");
  }

  private void remember(Place place) throws IOException {
    if (place.entry().linkId() != 0) {
      byte[] path = PathBytes.of(place.path());
      memory.take(2L * path.length + LINK_OVERHEAD_BYTES);
      Identity identity = FileStatus.of(place.path(), NOFOLLOW_LINKS).identity();
      originals.put(place.entry().linkId(), new Original(place.path(), identity));
    }
  }

  /** Leaves the deeper folders, and sets the times of new ones, which each entry has changed. */
  private void leaveTo(int depth) {
    while (!newFolders.isEmpty() && newFolders.getLast().entry().depth() >= depth) {
      Place created = newFolders.removeLast();
      arriving.pending.add(new Pending(created, () -> setTime(created, created.path())));
    }
  }

  private void setTime(Place place, Path path) {
    try {
      setTimeOrFail(place, path);
    } catch (IOException e) {
      warnOnce(
          "could not set modification times, as of " + place.shown() + ": " + FileErrors.reason(e),
          Lack.TIMES);
    }
  }

  private static void setTimeOrFail(Place place, Path path) throws IOException {
    long nanos = place.entry().modifiedNanos();
    if (!LinuxFiles.trySetTime(path, nanos)) {
      Files.getFileAttributeView(path, BasicFileAttributeView.class, NOFOLLOW_LINKS)
          .setTimes(FileTime.from(nanos, NANOSECONDS), null, null);
    }
  }

  private void defer(Place place, Action action) throws IOException {
    arriving.pending.add(new Pending(place, action));
    if (arriving.isFull()) {
      startSync();
    } else if (!syncing.writes.isEmpty() && syncing.writes.getLast().isDone()) {
      completeSynced();
    }
  }

  /** Completes all entries so far. */
  private void commit() throws IOException {
    startSync();
    completeSynced();
  }

  private void startSync() throws IOException {
    completeSynced();
    arriving.writes = disk.startSync();
    syncing = arriving;
    arriving = new Batch();
  }

  private void completeSynced() throws IOException {
    boolean completed = false;
    try {
      for (Future<?> write : syncing.writes) {
        DiskSync.await(write);
      }
      Set<TargetFolder> checked = new HashSet<>();
      for (Pending next : syncing.pending) {
        complete(next.place, next.action, checked);
      }
      completed = true;
    } finally {
      // After a failed write, even what reads back right may not be on disk. syncfs reports an
      // error only once, also if it concerns the next batch.
      syncing.clear();
      if (!completed) {
        arriving.clear();
        disk.forget();
      }
    }
  }

  /** Goes on if the file system refuses this entry, as FAT does with links and some names. */
  private void complete(Place place, Action action, Set<TargetFolder> checked) throws IOException {
    try {
      place.attempt(
          () -> {
            place.parent().checkWholePath(checked);
            disk.add(place.folder(), place.folder());
            action.run();
            return place;
          });
    } catch (IOException e) {
      if (!(e.getCause() instanceof FileSystemException)
          || e.getCause() instanceof FileAlreadyExistsException) {
        throw firstRefusal != null ? firstRefusal : e;
      }
      if (refusals++ == 0) {
        firstRefusal = e;
      }
    }
  }

  /**
   * Returns once every entry has its name, and all is on disk.
   *
   * @throws IOException also if an entry was refused, after the others have been stored
   */
  void finish() throws IOException {
    leaveTo(0);
    commit();
    commit(); // for the names that the first has given
    if (disk.hasSkipped()) {
      warnOnce("cannot sync files there, so a power cut can still lose them", Lack.SYNC);
    }
    if (firstRefusal != null) {
      String others = refusals > 1 ? ", nor " + (refusals - 1) + " more" : "";
      throw new IOException(
          Text.reason(firstRefusal) + others + "; the rest is stored", firstRefusal);
    }
  }

  /** Gives the files that are whole their names, also when the transfer has failed. */
  @Override
  public void close() throws IOException {
    try (disk) {
      commit();
    }
  }
}
