package io.weft.launcher;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.files.UnixFile;
import io.weft.internal.text.Text;
import io.weft.support.foreign.Library;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Checks that no other user can write or replace a plug-in or its folder. */
final class PluginPermissions {
  private static final int MAX_LINKS = 40;
  private static final int STICKY = 0b1_000_000_000;
  private static final int GROUP_WRITE = 0b000_010_000;
  private static final int OTHERS_WRITE = 0b000_000_010;

  private PluginPermissions() {}

  /**
   * Returns why a user other than this one and root can write or replace the file or folder, with
   * the fix. It examines each folder and link on the way, as the kernel resolves them.
   */
  static Optional<String> whyInsecure(Path path) throws IOException {
    Path at = Objects.requireNonNull(path.toAbsolutePath().getRoot());
    Optional<UnixFile> top = UnixFile.of(at);
    if (top.isEmpty()) {
      return Optional.empty();
    }
    // In a user namespace, root's files have another uid.
    int rootUid = top.get().uid();
    Deque<Path> names = new ArrayDeque<>(namesOf(path.toAbsolutePath()));
    for (int links = 0; ; ) {
      UnixFile file = UnixFile.of(at, NOFOLLOW_LINKS).orElseThrow();
      Optional<String> reason = whyInsecure(file, rootUid, !names.isEmpty());
      if (reason.isPresent() || (names.isEmpty() && !file.isLink())) {
        return reason;
      }
      if (!file.isLink()) {
        at = at.resolve(names.removeFirst()).normalize();
      } else if (++links > MAX_LINKS) {
        throw new FileSystemLoopException(path.toString());
      } else {
        Path target = at.resolveSibling(Files.readSymbolicLink(at));
        namesOf(target).reversed().forEach(names::addFirst);
        at = top.get().path();
      }
    }
  }

  private static Optional<String> whyInsecure(UnixFile file, int rootUid, boolean isParent)
      throws IOException {
    if (file.uid() != UnixFile.ROOT && file.uid() != rootUid && !file.isOwn()) {
      return Optional.of(
          "%s belongs to uid %s; use a place that only you or root own"
              .formatted(file.path(), file.uid()));
    }
    // In a sticky folder such as /tmp, others can add entries but not replace ours.
    if (file.isLink() || (isParent && (file.mode() & STICKY) != 0)) {
      return Optional.empty();
    }
    boolean open =
        (file.mode() & OTHERS_WRITE) != 0
            || ((file.mode() & GROUP_WRITE) != 0 && (!hasPrivateGroup(file) || hasAcl(file)));
    return open
        ? Optional.of(
            "other users can write %s (mode %s); run: chmod go-w %s"
                .formatted(file.path(), file.permissions(), Text.shellWord(file.path().toString())))
        : Optional.empty();
  }

  private static List<Path> namesOf(Path path) {
    List<Path> names = new ArrayList<>();
    path.forEach(names::add);
    return names;
  }

  /** Systems with umask 002 give each user a group of the same name, with no other member. */
  private static boolean hasPrivateGroup(UnixFile file) throws IOException {
    PosixFileAttributes names = Files.readAttributes(file.path(), PosixFileAttributes.class);
    String user = names.owner().getName();
    String gid = Integer.toUnsignedString(file.gid());
    return names.group().getName().equals(user)
        && entries("/etc/group").stream()
            .noneMatch(row -> row.get(2).equals(gid) && !List.of("", user).contains(row.get(3)))
        && entries("/etc/passwd").stream()
            .noneMatch(row -> row.get(3).equals(gid) && !row.get(0).equals(user));
  }

  private static List<List<String>> entries(String database) throws IOException {
    return Files.readAllLines(Path.of(database), ISO_8859_1).stream()
        .map(line -> List.of(line.split(":", -1)))
        .filter(row -> row.size() >= 4)
        .toList();
  }

  /** With an ACL, the group's bits are the most that any named user or group may do. */
  private static boolean hasAcl(UnixFile file) {
    if (Library.whyUnsupported().isPresent()) {
      return false;
    }
    try (NativeMemory memory = new NativeMemory()) {
      long path = memory.string(file.path().toString());
      return Libc.function("getxattr").call(path, memory.string("system.posix_acl_access")) >= 0;
    }
  }
}
