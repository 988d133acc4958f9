package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.net.ProtocolException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The name of one entry in a folder, as the bytes that the file system has.
 *
 * @param latin1 one character for each byte
 */
record FileName(String latin1) {
  private static final int MAX_BYTES = 255;
  private static final Pattern INVISIBLE = Pattern.compile("\\p{Cf}");

  /** Ignores case, as some file systems do. Older receivers wrote no key. */
  private static final Pattern PARTIAL_FILE =
      Pattern.compile("\\.weft-([0-9a-f]{32}-)?[0-9a-f]{16}\\.part", Pattern.CASE_INSENSITIVE);

  /** Returns whether a name is that of a partial file. No sender may use such a name. */
  static boolean isReserved(String name) {
    return name.startsWith(".") && PARTIAL_FILE.matcher(name).matches();
  }

  static FileName of(byte[] bytes) {
    return new FileName(new String(bytes, ISO_8859_1));
  }

  static FileName of(String text) {
    return of(text.getBytes(UTF_8));
  }

  /** Returns the last name of a path. */
  static FileName of(Path path) {
    return of(PathBytes.of(Optional.ofNullable(path.getFileName()).orElse(path)));
  }

  byte[] bytes() {
    return latin1.getBytes(ISO_8859_1);
  }

  /** Returns the name as text: as UTF-8 if it is that, and else with a character for each byte. */
  String text() {
    return PathBytes.utf8(bytes()).orElse(latin1);
  }

  /** Returns a text that is the same for all names that some file system takes for this one. */
  String folded() {
    if (PathBytes.isAscii(latin1)) {
      return latin1.toLowerCase(Locale.ROOT);
    }
    String visible = INVISIBLE.matcher(text()).replaceAll("");
    String lower = visible.toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT);
    return Normalizer.normalize(lower, Normalizer.Form.NFD);
  }

  /** Returns why no transfer can have an entry of this name. */
  Optional<String> problem() {
    if (latin1.isEmpty()
        || latin1.equals(".")
        || latin1.equals("..")
        || latin1.indexOf('/') >= 0
        || latin1.indexOf(0) >= 0) {
      return Optional.of("is not a plain file name");
    }
    if (isReserved(folded())) {
      return Optional.of("has a name that is reserved for partial files");
    }
    if (latin1.length() > MAX_BYTES) {
      return Optional.of(
          "has a name of " + latin1.length() + " bytes, and the limit is " + MAX_BYTES);
    }
    return Optional.empty();
  }

  /** Returns the path of this name, which is always directly in {@code folder}. */
  Path in(Path folder) throws ProtocolException {
    Optional<String> problem = problem();
    if (problem.isPresent()) {
      throw new ProtocolException(PathBytes.quote(bytes()) + " " + problem.get());
    }
    String foreign = " is not a file name on the receiver's system";
    Path single;
    try {
      single = PathBytes.toPath(bytes());
    } catch (InvalidPathException e) {
      throw new ProtocolException(PathBytes.quote(bytes()) + foreign);
    }
    // Windows has more ways to leave a folder, such as a backslash or a drive.
    if (single.getRoot() != null || latin1.indexOf(File.separatorChar) >= 0) {
      throw new ProtocolException(PathBytes.quote(bytes()) + foreign);
    }
    return folder.resolve(single);
  }
}
