package io.weft.trust;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.cert.CRLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * Revocation lists on disk. Any number of processes, hosts and grids can share the folder with no
 * lock: a file is named after its authority and its content, and is deleted only by a process that
 * has stored a later list. The folder is made when there is a list to store.
 */
public final class RevocationStore {
  private static final int MAX_LISTINGS = 100;

  private final Path folder;
  private final String advice;

  /** Makes a store whose errors end with {@code advice} on how to choose another folder. */
  public RevocationStore(Path folder, String advice) {
    this.folder = folder.toAbsolutePath();
    this.advice = advice;
  }

  /**
   * Loads the stored lists. A damaged or unreadable list is an error, since without it revoked
   * tickets would be accepted.
   *
   * @return a warning if the folder's path is unusable, so that no list can ever have been stored
   */
  Optional<String> restore(Revocations revocations, Authorities trusted) throws ConfigException {
    try {
      if (!Files.readAttributes(folder, BasicFileAttributes.class).isDirectory()) {
        return Optional.empty();
      }
    } catch (IOException e) {
      // Looking at a folder needs no permission on it, so a denial comes from a folder above.
      if (e instanceof AccessDeniedException || isBelowAFile()) {
        return Optional.of(
            "cannot keep revocation lists in %s: %s; %s".formatted(folder, reason(e), advice));
      }
      if (e instanceof NoSuchFileException) {
        return Optional.empty();
      }
      throw unreadable(e);
    }
    List<String> authorities = trusted.keyIds();
    Deque<Path> unread = new ArrayDeque<>(listReadable(authorities));
    int listings = 1;
    for (Path file; (file = unread.poll()) != null; ) {
      try {
        revocations.learn(read(file), trusted);
      } catch (IOException | CRLException e) {
        if (Files.exists(file, LinkOption.NOFOLLOW_LINKS) || ++listings > MAX_LISTINGS) {
          throw new ConfigException(
              Text.printable(
                  "cannot use the revocation list %s: %s; repair or remove it, and run `weft revoke` again"
                      .formatted(file, reason(e))),
              e);
        }
        // Another process has just replaced it with a later one.
        unread = new ArrayDeque<>(listReadable(authorities));
      }
    }
    return Optional.empty();
  }

  private boolean isBelowAFile() {
    try {
      return !Files.readAttributes(nearestExisting(), BasicFileAttributes.class).isDirectory();
    } catch (IOException unknown) {
      return false;
    }
  }

  private Path nearestExisting() {
    Path present = folder;
    while (!Files.exists(present) && present.getParent() != null) {
      present = present.getParent();
    }
    return present;
  }

  /** Returns why a list could not be stored, if that is evident before the first attempt. */
  public Optional<String> whyUnwritable() {
    Path present = nearestExisting();
    return Files.isDirectory(present) && Files.isWritable(present)
        ? Optional.empty()
        : Optional.of("cannot write in " + present + "; " + advice);
  }

  private List<Path> listReadable(List<String> authorities) throws ConfigException {
    try {
      return list(authorities);
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  private ConfigException unreadable(IOException cause) {
    String problem =
        "cannot read the revocation lists in %s: %s; %s".formatted(folder, reason(cause), advice);
    return new ConfigException(Text.printable(problem), cause);
  }

  private List<Path> list(List<String> authorities) throws IOException {
    List<Path> files = new ArrayList<>();
    String pattern = "{" + String.join(",", authorities) + "}*.crl";
    try (DirectoryStream<Path> found = Files.newDirectoryStream(folder, pattern)) {
      found.forEach(files::add);
    } catch (DirectoryIteratorException e) {
      throw new IOException(Text.reason(e), e);
    }
    return files;
  }

  private static RevocationList read(Path file) throws IOException, CRLException {
    try (InputStream in = Files.newInputStream(file)) {
      return RevocationList.decode(in.readNBytes(RevocationList.MAX_BYTES));
    }
  }

  /** Stores a list of the authority with that key ID, or returns why it could not. */
  Optional<String> save(String authority, RevocationList list) {
    Path file = folder.resolve(authority + "-" + Certificates.fingerprint(list.encode()) + ".crl");
    try {
      if (!Files.exists(file)) {
        write(file, list);
        list(List.of(authority)).forEach(other -> deleteIfSuperseded(other, list));
      }
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(
          "cannot store the revocation list in %s: %s; %s".formatted(folder, reason(e), advice));
    }
  }

  /** It writes through a stream, which an interrupt does not close. */
  private void write(Path file, RevocationList list) throws IOException {
    Files.createDirectories(folder);
    Path draft = Files.createTempFile(folder, "list", ".new");
    try {
      try (FileOutputStream out = new FileOutputStream(draft.toFile())) {
        out.write(list.encode());
        out.getFD().sync();
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
    try (FileChannel entries = FileChannel.open(folder)) {
      entries.force(true);
    } catch (IOException unsupported) {
      // Some systems cannot sync a folder.
    }
  }

  private static void deleteIfSuperseded(Path file, RevocationList by) {
    try {
      RevocationList stored = read(file);
      if (by.isInSeriesOf(stored) && by.supersedes(stored)) {
        Files.delete(file);
      }
    } catch (IOException | CRLException goneOrNotOurs) {
      // An old list that stays does no harm.
    }
  }

  private static String reason(Exception failure) {
    return failure instanceof FileAlreadyExistsException
        ? "it is no folder"
        : Text.fileReason(failure);
  }
}
