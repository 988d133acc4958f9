package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@code stat}. On a system without it, a file has one link, no inode number and
 * every permission.
 *
 * @param mode the type and permission bits
 * @param allocated how much of the disk it takes, or 0 if that is unknown
 * @param changedNanos when the contents or attributes last changed, which no program can set
 */
record FileStatus(
    int mode,
    long device,
    long inode,
    int links,
    int gid,
    long size,
    long allocated,
    long modifiedNanos,
    long changedNanos) {
  static final boolean UNIX =
      FileSystems.getDefault().supportedFileAttributeViews().contains("unix");

  static final int PERMISSION_BITS = 0777;

  private static final int TYPE = 0170000;
  private static final int PIPE = 0010000;
  private static final int FOLDER = 0040000;
  private static final int FILE = 0100000;
  private static final int SYMLINK = 0120000;
  private static final int SOCKET = 0140000;

  /** The type of each device's file system, cached because finding it reads the mount table. */
  private static final Map<Long, String> FILE_SYSTEMS = new ConcurrentHashMap<>();

  /** What all names of one file have in common. */
  record Identity(long device, long inode) {}

  static FileStatus of(Path path, LinkOption... options) throws IOException {
    FileStatus status = LinuxFiles.status(path, options.length == 0);
    if (status == null) {
      throw new NoSuchFileException(path.toString());
    }
    return status;
  }

  /** Returns the status of what has that name, if anything, without following a link. */
  static @Nullable FileStatus find(Path path) throws IOException {
    return LinuxFiles.status(path, false);
  }

  /** As {@link #find}, on any system. It takes several times as long as {@code statx}. */
  static @Nullable FileStatus findPortably(Path path, boolean follow) throws IOException {
    try {
      return follow ? read(path) : read(path, NOFOLLOW_LINKS);
    } catch (NoSuchFileException free) {
      return null;
    }
  }

  private static FileStatus read(Path path, LinkOption... options) throws IOException {
    if (!UNIX) {
      BasicFileAttributes basic = Files.readAttributes(path, BasicFileAttributes.class, options);
      int mode = basic.isDirectory() ? FOLDER | 0777 : basic.isRegularFile() ? FILE | 0666 : 0;
      long modified = basic.lastModifiedTime().to(NANOSECONDS);
      return new FileStatus(
          basic.isSymbolicLink() ? SYMLINK : mode, 0, 0, 1, 0, basic.size(), 0, modified, modified);
    }
    Map<String, Object> found =
        Files.readAttributes(
            path, "unix:mode,dev,ino,nlink,gid,size,lastModifiedTime,ctime", options);
    return new FileStatus(
        (int) field(found, "mode"),
        (long) field(found, "dev"),
        (long) field(found, "ino"),
        (int) field(found, "nlink"),
        (int) field(found, "gid"),
        (long) field(found, "size"),
        0,
        ((FileTime) field(found, "lastModifiedTime")).to(NANOSECONDS),
        ((FileTime) field(found, "ctime")).to(NANOSECONDS));
  }

  private static Object field(Map<String, Object> found, String name) {
    return Objects.requireNonNull(found.get(name));
  }

  /** Tells whether both describe one file in one state. Write-back alone can change its blocks. */
  boolean sameAs(FileStatus other) {
    return mode == other.mode
        && device == other.device
        && inode == other.inode
        && links == other.links
        && gid == other.gid
        && size == other.size
        && modifiedNanos == other.modifiedNanos
        && changedNanos == other.changedNanos;
  }

  boolean isFile() {
    return (mode & TYPE) == FILE;
  }

  boolean isFolder() {
    return (mode & TYPE) == FOLDER;
  }

  boolean isSymlink() {
    return (mode & TYPE) == SYMLINK;
  }

  int permissions() {
    return mode & PERMISSION_BITS;
  }

  Identity identity() {
    return new Identity(device, inode);
  }

  /** Returns a number that is the same on every host that mounts this file, or 0 if unknown. */
  long stamp() {
    return inode == 0 ? 0 : Long.rotateLeft(inode, 32) ^ changedNanos;
  }

  String typeName() {
    return switch (mode & TYPE) {
      case FILE -> "file";
      case FOLDER -> "folder";
      case SYMLINK -> "symbolic link";
      case PIPE -> "named pipe";
      case SOCKET -> "socket";
      default -> "device";
    };
  }

  /** Returns a name such as "ext4", or "" if it is unknown. {@code path} is this file's. */
  String fileSystemType(Path path) {
    return FILE_SYSTEMS.computeIfAbsent(
        device,
        _ -> {
          try {
            return Files.getFileStore(path).type();
          } catch (IOException unknown) {
            return "";
          }
        });
  }
}
