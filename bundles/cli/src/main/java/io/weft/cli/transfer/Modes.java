package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.weft.cli.transfer.Message.Entry;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.EnumSet;
import java.util.Set;

/** Permission bits, owners and hard links, on systems that have them. */
final class Modes {
  private static final boolean POSIX =
      FileSystems.getDefault().supportedFileAttributeViews().contains("posix");

  /** The attributes to read for {@link #of}. */
  static final Class<? extends BasicFileAttributes> ATTRIBUTES =
      POSIX ? PosixFileAttributes.class : BasicFileAttributes.class;

  static final int OWNER_READ = 0400;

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

  /** Returns the bits that a new file gets if it asks for all, by making one at that path. */
  static int allowed(Path probe) throws IOException {
    Files.createFile(probe, atCreation(Entry.MODE_BITS));
    try {
      return of(Files.readAttributes(probe, ATTRIBUTES));
    } finally {
      Files.delete(probe);
    }
  }

  /** Tells whether a file may have hard links. */
  static boolean hasOtherNames(Path file) {
    try {
      return POSIX && !Files.getAttribute(file, "unix:nlink", NOFOLLOW_LINKS).equals(1);
    } catch (IOException gone) {
      return true;
    }
  }

  /** Gives a file of the model's owner the model's permissions, and opens it to read and write. */
  static FileChannel reopenLike(Path model, Path file) throws IOException {
    if (!POSIX) {
      return FileChannel.open(file, READ, WRITE, NOFOLLOW_LINKS);
    }
    PosixFileAttributes wanted = Files.readAttributes(model, PosixFileAttributes.class);
    var view = Files.getFileAttributeView(file, PosixFileAttributeView.class, NOFOLLOW_LINKS);
    if (!view.getOwner().equals(wanted.owner())) {
      throw new IOException("it belongs to another user");
    }
    view.setPermissions(
        EnumSet.of(PosixFilePermission.OWNER_READ, PosixFilePermission.OWNER_WRITE));
    FileChannel channel = FileChannel.open(file, READ, WRITE, NOFOLLOW_LINKS);
    try {
      view.setPermissions(wanted.permissions());
    } catch (IOException e) {
      channel.close();
      throw e;
    }
    return channel;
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
