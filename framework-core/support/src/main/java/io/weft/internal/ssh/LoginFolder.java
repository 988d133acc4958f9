package io.weft.internal.ssh;

import io.weft.internal.files.TemporaryFolder;
import io.weft.internal.files.UnixFile;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.ThreadLocalRandom;

/** The private folder in which all processes of a user on this host find their SSH logins. */
record LoginFolder(Path path) {
  /**
   * A socket's path has at most 103 bytes on the BSDs, and 107 on Linux. The folder's name takes up
   * to 20, the socket's 9, and ssh appends 17 while it binds. It also expands {@code %}, {@code ~}
   * and {@code $}.
   */
  private static final String FIT_PARENT = "/[\\w./-]{0,55}";

  private static final String PREFIX = "weft-ssh-";
  private static final int MIN_FREE_BYTES = 64 * 1024;

  /** Prefers {@code /tmp}, because {@code TMPDIR} differs between the sessions of one user. */
  static LoginFolder open() throws IOException {
    return open(List.of("/tmp", TemporaryFolder.path().toString(), "/var/tmp"));
  }

  static LoginFolder open(List<String> parents) throws IOException {
    OptionalInt uid = UnixFile.ownUid();
    int user = uid.orElseGet(() -> System.getProperty("user.name", "").hashCode());
    List<String> problems = new ArrayList<>();
    for (String parent : parents.stream().distinct().filter(p -> p.matches(FIT_PARENT)).toList()) {
      Path folder = Path.of(parent, PREFIX + Integer.toUnsignedString(user));
      try {
        prepare(folder);
        return new LoginFolder(folder);
      } catch (IOException e) {
        problems.add(Text.reason(e));
      }
    }
    throw new IOException(
        "cannot make a folder for ssh's sockets (%s): set TMPDIR to a writable one with a short path"
            .formatted(String.join("; ", problems)));
  }

  private static void prepare(Path folder) throws IOException {
    try {
      Files.createDirectory(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    } catch (FileAlreadyExistsException checkedBelow) {
      // An earlier process has made it, or another user has.
    }
    UnixFile stat = UnixFile.of(folder, LinkOption.NOFOLLOW_LINKS).orElse(null);
    if (stat == null
        || !Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)
        || !stat.isOwn()
        || !stat.permissions().endsWith("700")) {
      throw new IOException(folder + " is not a private folder of this user");
    }
    // The free space says nothing about inodes or the user's quota.
    Path probe = new LoginFolder(folder).newPath();
    try {
      Files.write(probe, new byte[MIN_FREE_BYTES], StandardOpenOption.CREATE_NEW);
    } catch (IOException e) {
      throw new IOException(folder + " is full or read-only", e);
    } finally {
      Resources.closeQuietly(() -> Files.deleteIfExists(probe));
    }
  }

  /** Returns whether a file is in such a folder. */
  static boolean holds(Path file) {
    return file.toString().matches(".*/" + PREFIX + "\\d+/[^/]+");
  }

  /** Returns a path that is not in use, and short enough for a socket. */
  Path newPath() {
    return path.resolve(HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt()));
  }
}
