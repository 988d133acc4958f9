package io.weft.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A user with no privileges on one host of the lab. */
public final class LabUser {
  private final LabHost host;
  private final String name;
  private final int uid;
  private final Path home;

  LabUser(LabHost host, String name, int uid, Path home) {
    this.host = host;
    this.name = name;
    this.uid = uid;
    this.home = home;
  }

  public LabHost host() {
    return host;
  }

  public String name() {
    return name;
  }

  public int uid() {
    return uid;
  }

  public Path home() {
    return home;
  }

  /** As {@link LabHost#command}, but as this user, and by default in the home folder. */
  public ProcessBuilder command(ProcessBuilder builder) throws IOException {
    if (builder.directory() == null) {
      builder.directory(home.toFile());
    }
    builder
        .command()
        .addAll(
            0,
            List.of(
                Tools.find("setpriv", "util-linux"),
                "--reuid=" + uid,
                "--regid=" + Accounts.PLAIN_GROUP,
                "--clear-groups"));
    host.command(builder)
        .environment()
        .putAll(Map.of("HOME", home.toString(), "USER", name, "LOGNAME", name));
    return builder;
  }

  /** Writes a private file of this user, by its path in the home folder. */
  public Path write(String relativePath, String text) throws IOException {
    Path file = home.resolve(relativePath);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
    for (Path own = file; !own.equals(home); own = Objects.requireNonNull(own.getParent())) {
      Files.setAttribute(own, "unix:uid", uid);
      Files.setPosixFilePermissions(
          own, PosixFilePermissions.fromString(own.equals(file) ? "rw-------" : "rwx------"));
    }
    return file;
  }

  @Override
  public String toString() {
    return name + "@" + host;
  }
}
