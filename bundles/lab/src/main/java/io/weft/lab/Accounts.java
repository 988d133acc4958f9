package io.weft.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Creates a lab host's users and SSH keys. OpenSSH takes the home from {@code /etc/passwd}. */
final class Accounts {
  static final String PROXY_USER = "weft";
  static final String PROXY_PASSWORD = "open-sesame";
  static final int PLAIN_GROUP = 65534;
  static final String KEY = "id_ed25519";
  static final String HOST_KEY = "host_key";
  static final String KNOWN_HOSTS = "known_hosts";

  /** From {@code openssl passwd -6 -salt weftlab}, for {@link #PROXY_PASSWORD}. */
  private static final String PROXY_HASH =
      "$6$weftlab$FDAw0/f5DSzsPGc1g/BwucAs0t0XeeldBKbO1xF5A0Yuc3HFw/lwIEj./V/U4ttVTEhvX5MNjqUVTv86AtsGn0";

  private Accounts() {}

  /** Writes the host's own versions of the files in {@code /etc}, and root's home. */
  static void write(Path etc, Path home, Path keys) throws IOException {
    Files.writeString(
        etc.resolve("nsswitch.conf"), "passwd: files\ngroup: files\nshadow: files\nhosts: files\n");
    Files.writeString(
        etc.resolve("passwd"),
        """
        root:x:0:0::%s:/bin/sh
        %s:x:65532:65534::/nonexistent:/bin/false
        sshd:x:65533:65534::/run/sshd:/bin/false
        nobody:x:65534:65534::/nonexistent:/bin/false
        """
            .formatted(home, PROXY_USER));
    Files.writeString(
        etc.resolve("shadow"), "root:*:::::::\n%s:%s:::::::\n".formatted(PROXY_USER, PROXY_HASH));
    Path ssh = Files.createDirectories(home.resolve(".ssh"));
    for (String file : List.of(KEY, KEY + ".pub", KNOWN_HOSTS)) {
      Files.createSymbolicLink(ssh.resolve(file), keys.resolve(file));
    }
  }

  /** Makes the one user key and the one host key of a lab, unless they exist. */
  static synchronized void makeKeys(LabProcess.Shell shell, Path keys) throws IOException {
    if (!Files.exists(keys)) {
      String keygen = Tools.find("ssh-keygen", "openssh-client");
      Files.createDirectory(keys);
      for (String key : List.of(KEY, HOST_KEY)) {
        shell.run("\"$1\" -qt ed25519 -N '' -f \"$2\"", keygen, keys.resolve(key).toString());
      }
      Files.writeString(
          keys.resolve(KNOWN_HOSTS), "* " + Files.readString(keys.resolve(HOST_KEY + ".pub")));
    }
  }
}
