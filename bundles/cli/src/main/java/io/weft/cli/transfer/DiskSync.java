package io.weft.cli.transfer;

import static java.nio.file.StandardOpenOption.READ;

import io.weft.cli.shell.FileErrors;
import io.weft.cli.transfer.LinuxFiles.Volume;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Flushes files and folders to disk in batches. A large batch on one local file system takes one
 * syncfs. Otherwise the fsync calls run in parallel, and share journal commits and round trips.
 */
final class DiskSync implements Closeable {
  /** syncfs also waits for other programs' writes, which is too slow for a smaller batch. */
  private static final int MIN_FOR_SYNCFS = 64;

  private static final int THREADS = 16;

  /** On FUSE and some network file systems, syncfs does not reach the server's disk. */
  private static final Set<String> LOCAL = Set.of("ext4", "xfs", "btrfs", "f2fs", "tmpfs");

  interface Action {
    void run() throws IOException;
  }

  private final Map<Long, Optional<Volume>> volumes = new HashMap<>();
  private final Map<Optional<Volume>, Set<Path>> unsynced = new HashMap<>();
  private final ExecutorService threads =
      Executors.newFixedThreadPool(THREADS, Threads.daemons("weft-sync"));
  private Path watched = Path.of("");
  private Optional<Volume> volume = Optional.empty();
  private volatile boolean skipped;

  /** Starts to detect write errors in a folder. Call it before writing there. */
  void watch(Path folder) throws IOException {
    if (!folder.equals(watched)) {
      FileStatus status = FileStatus.of(folder);
      boolean local = LOCAL.contains(status.fileSystemType(folder));
      volume =
          volumes.computeIfAbsent(
              status.device(), _ -> local ? LinuxFiles.volume(folder) : Optional.empty());
      watched = folder;
    }
  }

  /** Adds a folder, or a file in it, to the next {@link #startSync}. */
  void add(Path folder, Path path) throws IOException {
    watch(folder);
    Set<Path> paths = unsynced.computeIfAbsent(volume, _ -> new LinkedHashSet<>());
    if (volume.isEmpty() || paths.size() < MIN_FOR_SYNCFS) {
      paths.add(path);
    }
  }

  /** Starts to write all that was added. It is on disk once each result has been awaited. */
  List<Future<?>> startSync() {
    List<Future<?>> running = new ArrayList<>();
    for (var group : unsynced.entrySet()) {
      if (group.getKey().isPresent() && group.getValue().size() >= MIN_FOR_SYNCFS) {
        running.add(start(group.getKey().get()::sync));
      } else {
        group.getValue().forEach(path -> running.add(start(() -> forceOrSkip(path))));
      }
    }
    unsynced.clear();
    return running;
  }

  /** Drops what was added, as its files have been deleted. */
  void forget() {
    unsynced.clear();
  }

  /** Starts a write to disk on another thread. */
  Future<?> start(Action write) {
    return threads.submit(
        () -> {
          write.run();
          return null;
        });
  }

  static void await(Future<?> write) throws IOException {
    try {
      write.get();
    } catch (ExecutionException e) {
      Throwable cause = e.getCause();
      String reason =
          cause instanceof IOException io ? FileErrors.reason(io) : String.valueOf(cause);
      throw new IOException("writing to the receiver's disk failed: " + reason, e);
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
  }

  /** Tells whether a file was left to a file system that has no fsync. */
  boolean hasSkipped() {
    return skipped;
  }

  /** As {@link #force}, and notes the result for {@link #hasSkipped}. */
  void forceOrSkip(Path path) throws IOException {
    if (!force(path)) {
      skipped = true;
    }
  }

  /** Writes one file or folder to disk. Returns false if its file system has no fsync. */
  static boolean force(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path, READ)) {
      channel.force(true);
      return true;
    } catch (IOException e) {
      // A write-only folder cannot be opened, and some file systems have no fsync for folders.
      boolean impossible =
          Files.isDirectory(path) && (e instanceof AccessDeniedException || !isLocal(path));
      if (!impossible && !LinuxFiles.lacksSync(path)) {
        throw e;
      }
      return impossible;
    }
  }

  private static boolean isLocal(Path path) throws IOException {
    return LOCAL.contains(FileStatus.of(path).fileSystemType(path));
  }

  @Override
  public void close() {
    threads.close();
    volumes.values().forEach(open -> open.ifPresent(Resources::closeQuietly));
  }
}
