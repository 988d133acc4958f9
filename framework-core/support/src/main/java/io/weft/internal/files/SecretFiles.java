package io.weft.internal.files;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import io.weft.internal.text.TextFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * Checks the permissions of files that hold a ticket, a key, a password or a token, and reads them.
 */
public final class SecretFiles {
  private static final int GROUP_READ = 0b000_100_000;
  private static final int GROUP_OR_OTHERS_READ_WRITE = 0b000_110_110;

  private SecretFiles() {}

  /**
   * Refuses a file of the user's own that others can read or write, as ssh does. Pipes and other
   * users' files pass, and root may let a service's group read its file. A file that cannot be
   * examined is left for its reader to report.
   *
   * @param kind what the file holds, as in "ticket"
   */
  public static void checkPrivate(Path file, String kind) throws ConfigException {
    UnixFile stat;
    try {
      stat = UnixFile.of(file).orElse(null);
      if (stat == null || !stat.isRegular() || stat.links() == 0 || !stat.isOwn()) {
        return;
      }
    } catch (IOException reportedByTheReader) {
      return;
    }
    int allowed = stat.uid() == UnixFile.ROOT ? GROUP_READ : 0;
    if ((stat.mode() & GROUP_OR_OTHERS_READ_WRITE & ~allowed) != 0) {
      String shown = Text.printable(file.toString());
      throw new ConfigException(
          "the %s file %s has mode %s, so other users can read or change it; run: chmod 600 %s"
              .formatted(kind, shown, stat.permissions(), Text.shellWord(shown)));
    }
  }

  /**
   * Reads the start of a private file. An error does not show the name of a missing file, which may
   * be the secret itself.
   *
   * @param option the option that named the file
   */
  public static String read(Path file, String kind, String option, int maxBytes)
      throws ConfigException {
    checkPrivate(file, kind);
    try (InputStream in = Files.newInputStream(file)) {
      return TextFiles.decode(in.readNBytes(maxBytes));
    } catch (IOException e) {
      if (e instanceof NoSuchFileException || !Files.exists(file)) {
        throw new ConfigException(
            "the file that %s names does not exist or cannot be reached; give a file, not the %s itself"
                .formatted(option, kind));
      }
      String reason = Text.fileReason(e);
      throw new ConfigException("cannot read the " + kind + " file " + file + ": " + reason, e);
    }
  }

  /** Sets mode 600, and returns the file. */
  public static Path restrict(Path file) throws IOException {
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
  }
}
