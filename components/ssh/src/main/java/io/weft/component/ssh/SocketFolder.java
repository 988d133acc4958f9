package io.weft.component.ssh;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;

/** A new folder that only its owner can enter, with a path that is short enough for sockets. */
final class SocketFolder implements Closeable {
  /**
   * A socket's path has at most 103 bytes on the BSDs, and 107 on Linux. The folder's name takes
   * 18, the socket's 7, and ssh appends 17 while it binds. It also expands {@code %}, {@code ~} and
   * {@code $}.
   */
  private static final String FIT_PARENT = "/[\\w./-]{0,60}";

  private final Path path;

  SocketFolder() throws IOException {
    String wanted = System.getProperty("java.io.tmpdir", "");
    Path parent = Path.of(wanted.matches(FIT_PARENT) ? wanted : "/tmp");
    try {
      path =
          Files.createDirectory(
              parent.resolve("weft-ssh-" + UUID.randomUUID().toString().substring(0, 8)),
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    } catch (IOException e) {
      throw new IOException(
          "cannot make a folder for ssh's sockets in %s: name a writable one, with a short path, with -Djava.io.tmpdir=FOLDER"
              .formatted(parent),
          e);
    }
  }

  Path path() {
    return path;
  }

  /** Returns the path of the folder's only socket. */
  Path socket() {
    return path.resolve("socket");
  }

  @Override
  public void close() throws IOException {
    File[] files = path.toFile().listFiles();
    for (File file : files == null ? new File[0] : files) {
      Files.deleteIfExists(file.toPath());
    }
    Files.deleteIfExists(path);
  }
}
