package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.support.Text;
import java.io.File;
import java.net.ProtocolException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;

/**
 * Turns file names into text and back. Where the locale cannot spell a name, as under {@code
 * LANG=C}, its bytes on disk are UTF-8. They pass through a URI, the JDK's only way to them.
 */
final class FileNames {
  private static final int MAX_BYTES = 255;

  private FileNames() {}

  /** Returns why {@code name} cannot be the name of one file in a folder. */
  static Optional<String> problem(String name) {
    if (name.isEmpty() || name.equals(".") || name.equals("..") || name.indexOf('/') >= 0) {
      return Optional.of("is not a plain file name");
    }
    for (int i = 0; i < name.length(); i++) {
      if (Character.isISOControl(name.charAt(i))) {
        return Optional.of("has a control character in its name");
      }
    }
    if (Leftovers.reserved(name)) {
      return Optional.of("has a name that is reserved for partial files");
    }
    int bytes = name.getBytes(UTF_8).length;
    if (bytes > MAX_BYTES) {
      return Optional.of("has a name of " + bytes + " bytes, and the limit is " + MAX_BYTES);
    }
    return Optional.empty();
  }

  static String decode(byte[] name) throws ProtocolException {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(name)).toString();
    } catch (CharacterCodingException e) {
      throw new ProtocolException(quote(new String(name, UTF_8)) + " is not a UTF-8 name");
    }
  }

  /** Returns the last name of {@code path}, unless it is neither in the locale's code nor UTF-8. */
  static Optional<String> of(Path path) {
    String name = String.valueOf(path.getFileName());
    if (name.indexOf('\ufffd') < 0) {
      return Optional.of(name);
    }
    String decoded = path.toUri().getPath().replaceFirst("/$", "");
    name = decoded.substring(decoded.lastIndexOf('/') + 1);
    return fromUtf8(name).equals(path.getFileName()) ? Optional.of(name) : Optional.empty();
  }

  /** Returns the path of {@code name}, which is always directly in {@code folder}. */
  static Path resolve(Path folder, String name) throws ProtocolException {
    Optional<String> problem = problem(name);
    if (problem.isPresent()) {
      throw new ProtocolException(quote(name) + " " + problem.get());
    }
    try {
      // Windows has more ways to leave a folder, such as a backslash or a drive.
      Path single = Path.of(name);
      if (single.getRoot() == null && name.indexOf(File.separatorChar) < 0) {
        return folder.resolve(single);
      }
    } catch (InvalidPathException notInLocale) {
      if (File.separatorChar == '/') {
        return folder.resolve(fromUtf8(name));
      }
    }
    throw new ProtocolException(quote(name) + " is not a file name on the receiver's system");
  }

  private static Path fromUtf8(String name) {
    String escaped = HexFormat.of().withPrefix("%").formatHex(name.getBytes(UTF_8));
    Path absolute = Path.of(URI.create("file:///" + escaped));
    return absolute.subpath(0, 1);
  }

  static String quote(Object nameOrPath) {
    return "\"" + Text.printable(nameOrPath.toString()) + "\"";
  }
}
