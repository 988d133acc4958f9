package io.weft.cli.transfer;

import io.weft.cli.transfer.FileStatus.Identity;
import io.weft.cli.transfer.ProtectedPaths.Position;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The receiving folder or one below it, for the time of one listing. It need not exist yet. */
final class TargetFolder {
  final Path path;
  final Position position;
  final PartialFileIndex partials;

  /** The folded names of its entries so far, on a file system that ignores case. */
  final Set<String> names = new HashSet<>();

  /** Whether it did not exist when the listing reached it. */
  final boolean absent;

  private final @Nullable TargetFolder parent;
  private @Nullable Identity identity;

  /** Unless it is {@code absent}, this looks in it for the partial files of {@code owner}. */
  TargetFolder(
      @Nullable TargetFolder parent, Path path, Position position, boolean absent, String owner) {
    this.parent = parent;
    this.path = path;
    this.absent = absent;
    this.position = position;
    partials = new PartialFileIndex(path, owner);
    if (!absent) {
      partials.scan();
    }
  }

  /**
   * Checks that no link leads its path to another folder. A path that still leads to the same inode
   * needs no look at the folders above, so the cost does not grow with the depth.
   */
  void check() throws IOException {
    if (parent != null) {
      Identity now = currentIdentity();
      if (now.inode() == 0 || !now.equals(identity)) {
        parent.check();
        identity = now;
      }
    }
  }

  /**
   * Checks that it and each folder above it is no link, except those already in {@code checked}.
   */
  void checkWholePath(Set<TargetFolder> checked) throws IOException {
    if (parent != null && !checked.contains(this)) {
      parent.checkWholePath(checked);
      var _ = currentIdentity();
      checked.add(this);
    }
  }

  private Identity currentIdentity() throws IOException {
    FileStatus status = FileStatus.find(path);
    if (status == null || !status.isFolder()) {
      throw new FileSystemException(null, null, "a folder above it was removed or replaced");
    }
    return status.identity();
  }
}
