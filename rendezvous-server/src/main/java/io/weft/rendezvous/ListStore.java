package io.weft.rendezvous;

import io.weft.ConfigException;
import io.weft.support.Text;
import io.weft.trust.Keyring;
import io.weft.trust.RevocationList;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.cert.CRLException;
import java.util.ArrayList;
import java.util.List;

/**
 * The revocation lists on a server's disk: a file for each series, named after its authority's key,
 * so that servers of several grids can share the folder.
 */
final class ListStore {
  private static final String ADVICE = "; give `weft rendezvous` a writable folder with --state";

  private final Path folder;

  ListStore(Path folder) {
    this.folder = folder.toAbsolutePath();
  }

  /** Reads what an earlier run has stored. To go on without it would let the revoked back in. */
  void restore(Keyring keyring) throws ConfigException {
    for (Path file : filesOf(keyring.ticket().authorities().keyIds())) {
      try {
        keyring.learn(read(file));
      } catch (IOException | CRLException e) {
        throw new ConfigException(
            Text.printable(
                "cannot use the revocation list %s: %s; mend or remove it, and run `weft revoke` again"
                    .formatted(file, reason(e))),
            e);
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

  private List<Path> filesOf(List<String> authorities) throws ConfigException {
    List<Path> files = new ArrayList<>();
    if (Files.isDirectory(folder)) {
      String pattern = "{" + String.join(",", authorities) + "}*.crl";
      try (DirectoryStream<Path> found = Files.newDirectoryStream(folder, pattern)) {
        found.forEach(files::add);
      } catch (IOException | DirectoryIteratorException e) {
        throw new ConfigException(
            Text.printable(
                "cannot read the revocation lists in " + folder + ": " + reason(e) + ADVICE),
            e);
      }
    }
    return files;
  }

  private static RevocationList read(Path file) throws IOException, CRLException {
    try (InputStream in = Files.newInputStream(file)) {
      return RevocationList.decode(in.readNBytes(RevocationList.MAX_BYTES));
    }
  }

  /** Another server that shares the folder may know more than this one. */
  private static boolean holdsLater(Path file, RevocationList list) {
    try {
      return read(file).supersedes(list);
    } catch (IOException | CRLException absentOrDamaged) {
      return false;
    }
  }

  /** Returns nothing, or why it could not. It uses streams, which an interrupt does not close. */
  String save(String authority, RevocationList list) {
    Path file =
        folder.resolve(authority + (list.series().isEmpty() ? "" : "-" + list.series()) + ".crl");
    if (holdsLater(file, list)) {
      return "";
    }
    try {
      Files.createDirectories(folder);
      Path draft = Files.createTempFile(folder, authority, ".new");
      try (FileOutputStream out = new FileOutputStream(draft.toFile())) {
        out.write(list.encode());
        out.getFD().sync();
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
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
}
