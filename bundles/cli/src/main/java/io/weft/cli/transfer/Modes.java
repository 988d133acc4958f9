package io.weft.cli.transfer;

import java.nio.file.FileSystems;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.EnumSet;
import java.util.Set;

/** Permission bits, on systems that have them. */
final class Modes {
  private static final boolean POSIX =
      FileSystems.getDefault().supportedFileAttributeViews().contains("posix");

  /** The attributes to read for {@link #of}. */
  static final Class<? extends BasicFileAttributes> ATTRIBUTES =
      POSIX ? PosixFileAttributes.class : BasicFileAttributes.class;

  private static final int OWNER_READ = 0400;

  private Modes() {}

  static int of(BasicFileAttributes attributes) {
    if (!POSIX || !(attributes instanceof PosixFileAttributes posix)) {
      return attributes.isDirectory() ? 0777 : 0666;
    }
    Set<PosixFilePermission> permissions = posix.permissions();
    int mode = 0;
    for (PosixFilePermission permission : PosixFilePermission.values()) {
      mode = mode << 1 | (permissions.contains(permission) ? 1 : 0);
    }
    return mode;
  }

  /** Returns what creates a file with that mode, less the umask. */
  static FileAttribute<?>[] atCreation(int mode) {
    if (!POSIX) {
      return new FileAttribute<?>[0];
    }
    Set<PosixFilePermission> permissions = EnumSet.noneOf(PosixFilePermission.class);
    int bit = OWNER_READ;
    for (PosixFilePermission permission : PosixFilePermission.values()) {
      if ((mode & bit) != 0) {
        permissions.add(permission);
      }
      bit >>= 1;
    }
    return new FileAttribute<?>[] {PosixFilePermissions.asFileAttribute(permissions)};
  }
}
