package io.weft.cli.vnet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.weft.internal.files.UnixFile;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The private folder of one {@code weft run}, with the agent's socket, the node's identity and a
 * link to the shim. Launchers copy a program's environment to other hosts, so {@code LD_PRELOAD}
 * and {@link #VARIABLE} name only this folder, which has one path on all hosts of a job.
 */
public final class RunFolder implements Closeable {
  /** The variable that names the folder. */
  public static final String VARIABLE = "WEFT_RUN";

  private static final String PREFIX = "weft-run-";
  private static final int RANDOM_BYTES = 10;

  /** With the folder's name and the socket's, this fits the 108 bytes of a socket's path. */
  private static final int MAX_BASE_BYTES = 66;

  private static final int STICKY = 0b001_000_000_000;
  private static final int OTHERS_WRITE = 0b000_000_000_010;

  private final Path path;

  private RunFolder(Path path) {
    this.path = path;
  }

  /** Throws, and says what to install, if this installation has no shim for this host. */
  public static void checkInstalled() throws IOException {
    ShimLibrary.locate();
  }

  /** Returns the folders in which this host can make one, best first. */
  public static List<Path> bases() {
    return Stream.of(System.getenv("TMPDIR"), "/tmp", "/dev/shm", "/var/tmp")
        .filter(Objects::nonNull)
        // The dynamic loader splits LD_PRELOAD at spaces and colons, and expands dollar signs.
        .filter(base -> base.matches("/[!-~&&[^:$]]*") && base.length() <= MAX_BASE_BYTES)
        .map(base -> Path.of(base).normalize())
        .distinct()
        .filter(RunFolder::isUsable)
        .toList();
  }

  /** Without the sticky bit, other users could replace the folder, and so the shim. */
  private static boolean isUsable(Path base) {
    try {
      int mode = UnixFile.of(base).map(UnixFile::mode).orElse(OTHERS_WRITE);
      return Files.isDirectory(base)
          && Files.isWritable(base)
          && ((mode & OTHERS_WRITE) == 0 || (mode & STICKY) != 0)
          && Files.getFileStore(base).getUsableSpace() > 0;
    } catch (IOException absent) {
      return false;
    }
  }

  /** Returns a name that nobody can guess. */
  public static String randomName() {
    byte[] random = new byte[RANDOM_BYTES];
    new SecureRandom().nextBytes(random);
    return PREFIX + HexFormat.of().formatHex(random);
  }

  /** Makes one for a program that needs no other host to have the same path. */
  public static RunFolder create() throws IOException {
    List<Path> bases = bases();
    if (bases.isEmpty()) {
      throw new IOException(
          "none of /tmp, /dev/shm and /var/tmp is writable and has room; set TMPDIR to a short path");
    }
    return create(bases.getFirst(), randomName());
  }

  /**
   * Makes a folder that must not exist yet. Both arguments may come from a peer.
   *
   * @param base one of {@link #bases}
   * @param name from {@link #randomName}
   */
  public static RunFolder create(Path base, String name) throws IOException {
    Path shim = ShimLibrary.locate();
    if (!name.matches(PREFIX + "[0-9a-f]{" + 2 * RANDOM_BYTES + "}") || !bases().contains(base)) {
      throw new IOException(Text.printable("cannot use " + base + "/" + name + " as a run folder"));
    }
    RunFolder folder = new RunFolder(base.resolve(name));
    try {
      Files.createDirectory(
          folder.path,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    } catch (IOException e) {
      throw new IOException("cannot make " + folder.path + ": " + Text.fileReason(e), e);
    }
    try {
      Files.createSymbolicLink(folder.shim(), shim);
    } catch (IOException e) {
      folder.close();
      throw new IOException("cannot make " + folder.shim() + ": " + Text.fileReason(e), e);
    }
    return folder;
  }

  public Path path() {
    return path;
  }

  /** Returns the entry for {@code LD_PRELOAD}. It is a link, so the folder may be noexec. */
  public Path shim() {
    return path.resolve(ShimLibrary.FILE_NAME);
  }

  /**
   * Deletes the folder with all that is in it. If a process still names it, the folder and the link
   * stay: another user could otherwise put a library where that process's children will load it.
   */
  @Override
  public void close() throws IOException {
    List<Path> kept = isInUse() ? List.of(path, shim()) : List.of();
    try (Stream<Path> files = Files.walk(path)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        if (!kept.contains(file)) {
          Files.deleteIfExists(file);
        }
      }
    } catch (NoSuchFileException alreadyDeleted) {
      // Nothing is left to do.
    } catch (UncheckedIOException e) {
      if (!(e.getCause() instanceof NoSuchFileException)) {
        throw e.getCause();
      }
    }
  }

  private boolean isInUse() {
    String entry = "/" + path.getFileName() + "/";
    try (DirectoryStream<Path> processes = Files.newDirectoryStream(Path.of("/proc"), "[0-9]*")) {
      for (Path process : processes) {
        // Setting a process title overwrites the variables, so the shim also maps a file from here.
        if (read(process.resolve("environ")).contains(entry)
            || read(process.resolve("maps")).contains(entry + "identity")) {
          return true;
        }
      }
      return false;
    } catch (IOException unknown) {
      return true;
    }
  }

  private static String read(Path file) {
    try {
      return Files.readString(file, ISO_8859_1);
    } catch (IOException goneOrAnotherUsers) {
      return "";
    }
  }
}
