package io.weft.rendezvous;

import io.weft.ConfigException;
import io.weft.support.Text;
import io.weft.trust.Keyring;
import io.weft.trust.RevocationList;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.cert.CRLException;

/**
 * The revocation lists on a server's disk: a file for each authority, named after its key, so that
 * servers of several grids can share the folder.
 */
final class ListStore {
  private static final String ADVICE = "; give `weft rendezvous` a writable folder with --state";

  private final Path folder;

  ListStore(Path folder) {
    this.folder = folder.toAbsolutePath();
  }

  /** Reads what an earlier run has stored. To go on without it would let the revoked back in. */
  void restore(Keyring keyring) throws ConfigException {
    for (String authority : keyring.ticket().authorities().keyIds()) {
      Path file = fileOf(authority);
      if (Files.exists(file) || (Files.isDirectory(folder) && !Files.notExists(file))) {
        try (InputStream in = Files.newInputStream(file)) {
          keyring.learn(RevocationList.decode(in.readNBytes(RevocationList.MAX_BYTES)));
        } catch (IOException | CRLException e) {
          throw new ConfigException(
              Text.printable(
                  "cannot use the revocation list %s: %s; mend or remove it, and run `weft revoke` again"
                      .formatted(file, reason(e))),
              e);
        }
      }
    }
    Path present = folder;
    while (!Files.exists(present) && present.getParent() != null) {
      present = present.getParent();
    }
    if (!Files.isDirectory(present) || !Files.isWritable(present)) {
      Log.warning("revocations will not outlast a restart: cannot write in " + present + ADVICE);
    }
  }

  /** Returns nothing, or why it could not. It uses streams, which an interrupt does not close. */
  String save(String authority, RevocationList list) {
    try {
      Files.createDirectories(folder);
      Path draft = Files.createTempFile(folder, authority, ".new");
      try (FileOutputStream out = new FileOutputStream(draft.toFile())) {
        out.write(list.encode());
        out.getFD().sync();
        Files.move(draft, fileOf(authority), StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(draft);
      }
      return "";
    } catch (IOException e) {
      return "cannot store the list in " + folder + ": " + reason(e) + ADVICE;
    }
  }

  private static String reason(Exception failure) {
    return switch (failure) {
      case AccessDeniedException _ -> "permission denied";
      case FileAlreadyExistsException _ -> "it is no folder";
      default -> Text.reason(failure);
    };
  }

  private Path fileOf(String authority) {
    return folder.resolve(authority + ".crl");
  }
}
