package io.weft.internal.files;

import io.weft.internal.ffi.Libc;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What {@code stat} says about the owner and the mode of a file.
 *
 * @param links the number of names that it has, which is 0 once it is deleted
 */
public record UnixFile(Path path, int uid, int gid, int mode, int links) {
  public static final int ROOT = 0;

  private static final int S_IFMT = 0xf000;
  private static final int S_IFDIR = 0x4000;
  private static final int S_IFREG = 0x8000;
  private static final int S_IFLNK = 0xa000;
  private static final OptionalInt OWN_UID = readOwnUid();

  /** Returns nothing on a file system that has no Unix modes. */
  public static Optional<UnixFile> of(Path path, LinkOption... options) throws IOException {
    if (!path.getFileSystem().supportedFileAttributeViews().contains("unix")) {
      return Optional.empty();
    }
    Map<String, Object> stat = Files.readAttributes(path, "unix:uid,gid,mode,nlink", options);
    return Optional.of(
        new UnixFile(
            path, get(stat, "uid"), get(stat, "gid"), get(stat, "mode"), get(stat, "nlink")));
  }

  private static int get(Map<String, Object> stat, String name) {
    return (Integer) Objects.requireNonNull(stat.get(name));
  }

  /** Returns the effective user ID of this process, on a system that has one. */
  public static OptionalInt ownUid() {
    return OWN_UID;
  }

  private static OptionalInt readOwnUid() {
    try (InputStream in = new FileInputStream("/proc/self/status")) {
      String status = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
      String[] ids = status.substring(status.indexOf("\nUid:")).split("\t", 4);
      return OptionalInt.of(Integer.parseUnsignedInt(ids[2]));
    } catch (IOException | IndexOutOfBoundsException | NumberFormatException noProc) {
      // This is slower, since it links a native call.
      return File.separatorChar == '/'
          ? OptionalInt.of((int) Libc.function("geteuid").call(0))
          : OptionalInt.empty();
    }
  }

  /** Tells whether it belongs to the user who runs this process. */
  public boolean isOwn() throws IOException {
    if (OWN_UID.isPresent()) {
      return uid == OWN_UID.getAsInt();
    }
    UserPrincipal owner =
        isLink() ? Files.getOwner(path, LinkOption.NOFOLLOW_LINKS) : Files.getOwner(path);
    return owner.getName().equals(System.getProperty("user.name"));
  }

  public boolean isRegular() {
    return (mode & S_IFMT) == S_IFREG;
  }

  public boolean isFolder() {
    return (mode & S_IFMT) == S_IFDIR;
  }

  public boolean isLink() {
    return (mode & S_IFMT) == S_IFLNK;
  }

  /** Returns the permissions as {@code chmod} takes them, such as 644. */
  public String permissions() {
    return Integer.toOctalString(mode & 0xfff);
  }
}
