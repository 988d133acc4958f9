package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/**
 * The receiving folder, and the properties of its file system.
 *
 * @param root its real path
 * @param overwrite whether an entry may replace one of the same name and type
 * @param renames whether a file can be renamed, which some mounts of object stores forbid
 * @param seeks whether a file can have holes and be truncated, and not only be appended to
 */
record ReceiveFolder(
    Path root,
    boolean overwrite,
    Permissions permissions,
    boolean ignoresCase,
    boolean renames,
    boolean seeks) {
  /** Creates the folder if it is missing, and probes its file system. */
  static ReceiveFolder open(Path folder, boolean overwrite) throws IOException {
    Path root;
    try {
      root = create(folder.toAbsolutePath()).toRealPath();
    } catch (FileAlreadyExistsException e) {
      throw new IOException("it is not a folder", e);
    }
    if (!Files.isWritable(root)) {
      throw new IOException("it is not writable");
    }
    Path probe = new PartialFileIndex(root, "").newPath(FileName.of(""));
    return new ReceiveFolder(
        root,
        overwrite,
        Permissions.probe(probe),
        ignoresCase(probe),
        renames(probe),
        seeks(probe));
  }

  private static Path create(Path folder) throws IOException {
    Path parent = folder.getParent();
    if (parent != null && !Files.isDirectory(folder)) {
      create(parent);
      Files.createDirectories(folder);
      DiskSync.force(parent);
    }
    return folder;
  }

  private static boolean renames(Path probe) throws IOException {
    Path other = probe.resolveSibling(probe.getFileName() + "2");
    Files.createFile(probe);
    try {
      Files.move(probe, other, ATOMIC_MOVE);
    } catch (IOException unsupported) {
      Files.delete(probe);
      return false;
    }
    Files.delete(other);
    return true;
  }

  private static boolean seeks(Path probe) throws IOException {
    boolean appends = false;
    try (FileChannel file = FileChannel.open(probe, CREATE_NEW, WRITE)) {
      appends = file.write(ByteBuffer.allocate(1)) > 0;
      file.write(ByteBuffer.allocate(1), 2);
      file.truncate(1);
      return true;
    } catch (IOException e) {
      return !appends; // A disk that is full for now says nothing about that.
    } finally {
      Files.deleteIfExists(probe);
    }
  }

  private static boolean ignoresCase(Path probe) throws IOException {
    Files.createFile(probe);
    try {
      String upper = String.valueOf(probe.getFileName()).toUpperCase(Locale.ROOT);
      return Files.exists(probe.resolveSibling(upper), NOFOLLOW_LINKS);
    } finally {
      Files.delete(probe);
    }
  }
}
