package io.weft.cli.transfer;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.cli.shell.FileErrors;
import io.weft.cli.transfer.TransferMessage.Entry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Sets a copy's permissions so that it is never more open than its source. The group bits are kept
 * only if the copy has the same group and no ACL. Otherwise group and others get only the
 * permissions that both had in the source.
 *
 * @param allowed the bits that the umask lets a new file have
 * @param supported whether the receiver's file system has permissions for each file
 */
record Permissions(int allowed, boolean supported) {

  private static final int OWNER_READ = 0400;
  private static final int OWNER_ALL = 0700;
  private static final int SPECIAL = 07000;

  private static final int ACL_HEADER_BYTES = 4;
  private static final int ACL_ENTRY_BYTES = 8;
  private static final int ACL_USER = 0x02;
  private static final int ACL_GROUP_OBJ = 0x04;
  private static final int ACL_GROUP = 0x08;

  private static final Map<Integer, String> GROUP_NAMES = new ConcurrentHashMap<>();
  private static final Map<Integer, FileAttribute<?>> ATTRIBUTES = new ConcurrentHashMap<>();

  /** Finds out how a file system treats permissions, by making files at that path. */
  static Permissions probe(Path unused) throws IOException {
    int closed = probe(unused, OWNER_READ);
    return new Permissions(probe(unused, FileStatus.PERMISSION_BITS), (closed & ~OWNER_ALL) == 0);
  }

  private static int probe(Path unused, int mode) throws IOException {
    Files.createFile(unused, attributes(mode));
    try {
      return FileStatus.of(unused).permissions();
    } finally {
      Files.delete(unused);
    }
  }

  /** Returns nine bits that give nobody more than the source's mode and ACL do. */
  static int ofSource(Path path, FileStatus status) throws IOException {
    int mode = status.permissions();
    Optional<byte[]> acl = (mode & ~OWNER_ALL) == 0 ? Optional.empty() : LinuxFiles.acl(path);
    if (acl.isEmpty()) {
      return mode;
    }
    // With an ACL, the mode's group bits are the mask.
    int mask = (mode >> 3) & 7;
    int group = mask;
    int other = mode & 7;
    ByteBuffer entries = ByteBuffer.wrap(acl.get()).order(ByteOrder.LITTLE_ENDIAN);
    for (int at = ACL_HEADER_BYTES; at < entries.limit(); at += ACL_ENTRY_BYTES) {
      int tag = entries.getShort(at);
      int rights = entries.getShort(at + 2) & mask;
      // Without its entry, a named user falls under the group or the others.
      if (tag == ACL_USER || tag == ACL_GROUP_OBJ) {
        group &= rights;
      }
      if (tag == ACL_USER || tag == ACL_GROUP) {
        other &= rights;
      }
    }
    return (mode & OWNER_ALL) | (group << 3) | other;
  }

  /** Returns the name of a file's group, or its number if it has none. */
  static String groupName(Path path, FileStatus status) throws IOException {
    String name = FileStatus.UNIX ? GROUP_NAMES.get(status.gid()) : "";
    if (name == null) {
      name = Files.readAttributes(path, PosixFileAttributes.class).group().getName();
      GROUP_NAMES.put(status.gid(), name);
    }
    return name;
  }

  /** Returns the attributes for creating an entry, which are safe whichever group it gets. */
  static FileAttribute<?>[] atCreation(Entry entry) {
    return attributes(forAnyGroup(entry));
  }

  /** Gives a new copy the rights that depend on its group, which is known only now. */
  void complete(Entry entry, Path copy) throws IOException {
    if (!supported || ((forSameGroup(entry) ^ forAnyGroup(entry)) & allowed) == 0) {
      return;
    }
    FileStatus status = FileStatus.of(copy, NOFOLLOW_LINKS);
    if (sameGroup(entry, copy, status)) {
      try {
        set(copy, status, forSameGroup(entry) & allowed);
      } catch (IOException forbidden) {
        // The copy stays more private than its source.
      }
    }
  }

  /** Tells whether a file has the permissions that a new copy would get. */
  boolean matches(Entry entry, Path copy, FileStatus status) throws IOException {
    return !supported || status.permissions() == (limit(entry, copy, status) & allowed);
  }

  /**
   * Removes from an existing file or folder the permissions that the source does not give.
   *
   * @return the change in words, if there was one
   * @throws IOException also if that would lock other users out of their own files
   */
  Optional<String> restrict(Entry entry, Path copy, FileStatus status) throws IOException {
    int mode = status.permissions() & limit(entry, copy, status);
    if (!supported || mode == status.permissions()) {
      return Optional.empty();
    }
    try {
      if (status.isFolder()) {
        checkUnshared(copy);
      }
      set(copy, status, mode);
      return Optional.of(
          "from %o to %o, to match the source".formatted(status.permissions(), mode));
    } catch (IOException e) {
      throw new IOException(
          "its mode %o is more open than the source allows, and cannot be changed to %o: %s"
              .formatted(status.permissions(), mode, FileErrors.reason(e)),
          e);
    }
  }

  private static void checkUnshared(Path folder) throws IOException {
    UserPrincipal owner = Files.getOwner(folder);
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        if (!Files.getOwner(entry, NOFOLLOW_LINKS).equals(owner)) {
          throw new IOException(
              "it holds files of other users; give the source that mode, or another name");
        }
      }
    } catch (DirectoryIteratorException e) {
      throw new IOException("it cannot be listed", e);
    }
  }

  static void set(Path path, FileStatus status, int mode) throws IOException {
    Files.setAttribute(path, "unix:mode", (status.mode() & SPECIAL) | mode, NOFOLLOW_LINKS);
  }

  private static int limit(Entry entry, Path copy, FileStatus status) throws IOException {
    return forSameGroup(entry) != forAnyGroup(entry) && sameGroup(entry, copy, status)
        ? forSameGroup(entry)
        : forAnyGroup(entry);
  }

  private static boolean sameGroup(Entry entry, Path copy, FileStatus status) throws IOException {
    return entry.group().equals(groupName(copy, status)) && LinuxFiles.acl(copy).isEmpty();
  }

  private static int forSameGroup(Entry entry) {
    return entry.mode() | (entry.folder() ? OWNER_ALL : OWNER_READ);
  }

  private static int forAnyGroup(Entry entry) {
    int mode = forSameGroup(entry);
    int common = (mode >> 3) & mode & 7;
    return (mode & OWNER_ALL) | (common << 3) | common;
  }

  private static FileAttribute<?>[] attributes(int mode) {
    return FileStatus.UNIX
        ? new FileAttribute<?>[] {ATTRIBUTES.computeIfAbsent(mode, Permissions::attribute)}
        : new FileAttribute<?>[0];
  }

  private static FileAttribute<?> attribute(int mode) {
    Set<PosixFilePermission> permissions = EnumSet.noneOf(PosixFilePermission.class);
    int bit = OWNER_READ;
    for (PosixFilePermission permission : PosixFilePermission.values()) {
      if ((mode & bit) != 0) {
        permissions.add(permission);
      }
      bit >>= 1;
    }
    return PosixFilePermissions.asFileAttribute(permissions);
  }
}
