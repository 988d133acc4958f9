package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.text.Text;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.net.URI;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;

/**
 * Converts between paths and the file system's raw bytes, whatever the locale can encode. The JDK
 * exposes those bytes only through a URI. On systems whose names are text, the bytes are UTF-8.
 */
public final class PathBytes {
  private static final boolean UNIX = File.separatorChar == '/';

  private PathBytes() {}

  static byte[] of(Path path) {
    String text = path.toString();
    if (!UNIX || isAscii(text)) {
      return text.getBytes(UTF_8);
    }
    String escaped = Path.of("/").resolve(path).toUri().getRawPath();
    // A URI of a folder ends with a slash.
    int end = escaped.length() - (escaped.endsWith("/") && !text.endsWith("/") ? 1 : 0);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    int at = path.isAbsolute() ? 0 : 1;
    while (at < end) {
      boolean escape = escaped.charAt(at) == '%';
      bytes.write(escape ? HexFormat.fromHexDigits(escaped, at + 1, at + 3) : escaped.charAt(at));
      at += escape ? 3 : 1;
    }
    return bytes.toByteArray();
  }

  /** Returns the path with those bytes, less repeated and trailing slashes. */
  public static Path toPath(byte[] bytes) {
    String latin1 = new String(bytes, ISO_8859_1);
    if (!UNIX || isAscii(latin1)) {
      return Path.of(new String(bytes, UTF_8));
    }
    Path path = Path.of(latin1.startsWith("/") ? "/" : "");
    for (String name : latin1.split("/", -1)) {
      if (!name.isEmpty()) {
        String escaped = HexFormat.of().withPrefix("%").formatHex(name.getBytes(ISO_8859_1));
        path = path.resolve(Path.of(URI.create("file:///" + escaped)).subpath(0, 1));
      }
    }
    return path;
  }

  static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) >= 0x80) {
        return false;
      }
    }
    return true;
  }

  /** Decodes bytes if they are valid UTF-8. */
  static Optional<String> utf8(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    return Arrays.equals(text.getBytes(UTF_8), bytes) ? Optional.of(text) : Optional.empty();
  }

  /** Returns a path in quotes, for a message. */
  public static String quote(Path path) {
    return quote(of(path));
  }

  /** Shows bytes that are not UTF-8 as {@code \xNN}. */
  static String quote(byte[] path) {
    return "\"" + Text.printable(utf8(path).orElseGet(() -> escape(path))) + "\"";
  }

  private static String escape(byte[] path) {
    StringBuilder text = new StringBuilder();
    for (byte b : path) {
      text.append(b < 0 ? "\\x" + HexFormat.of().toHexDigits(b) : Character.toString(b));
    }
    return text.toString();
  }
}
