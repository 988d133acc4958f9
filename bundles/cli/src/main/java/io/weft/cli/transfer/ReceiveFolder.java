package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/**
 * The receiving folder, and the properties of its file system.
 *
 * @param root its real path
 * @param overwrite whether an entry may replace one of the same name and type
 */
record ReceiveFolder(Path root, boolean overwrite, Permissions permissions, boolean ignoresCase) {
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
    return new ReceiveFolder(root, overwrite, Permissions.probe(probe), ignoresCase(probe));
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
