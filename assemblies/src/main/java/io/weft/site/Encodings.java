package io.weft.site;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns a file into text. Editors change the encoding and leave the XML declaration as it was, so
 * the bytes count for more than the declaration.
 */
final class Encodings {
  /** Stands for bytes that are no character. They are harmless in a comment. */
  static final char UNREADABLE = '\uFFFD';

  private static final String BYTE_ORDER_MARK = "\uFEFF";
  private static final char NO_BREAK_SPACE = '\u00A0';

  private Encodings() {}

  /** Returns the text, with plain spaces and line feeds. */
  static String decode(byte[] bytes) {
    String text = new String(bytes, unicodeForm(bytes));
    if (text.indexOf(UNREADABLE) >= 0 && unicodeForm(bytes).equals(UTF_8)) {
      text = new String(bytes, declared(bytes));
    }
    return text.replace(BYTE_ORDER_MARK, "")
        .replace("\r\n", "\n")
        .replace('\r', '\n')
        .replace(NO_BREAK_SPACE, ' ');
  }

  /** A file starts with a byte order mark or an ASCII character, and either gives UTF-16 away. */
  private static Charset unicodeForm(byte[] bytes) {
    if (bytes.length < 2) {
      return UTF_8;
    }
    if (bytes[0] == 0 || bytes[0] == (byte) 0xFE) {
      return UTF_16BE;
    }
    return bytes[1] == 0 || bytes[0] == (byte) 0xFF ? UTF_16LE : UTF_8;
  }

  private static Charset declared(byte[] bytes) {
    Matcher declaration =
        Pattern.compile("\\s*<\\?xml[^>]*encoding\\s*=\\s*[\"']([A-Za-z][\\w.-]*)")
            .matcher(new String(bytes, 0, Math.min(bytes.length, 200), ISO_8859_1));
    return declaration.lookingAt() ? Charset.forName(declaration.group(1), UTF_8) : UTF_8;
  }
}
