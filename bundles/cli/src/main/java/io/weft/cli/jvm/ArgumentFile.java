package io.weft.cli.jvm;

import io.weft.ConfigException;
import io.weft.cli.shell.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Parses the {@code @FILE} arguments of {@code java}, which may set the class path. */
final class ArgumentFile {
  private static final int MAX_BYTES = 1 << 20;

  private final String text;
  private int at;

  private ArgumentFile(String text) {
    this.text = text;
  }

  static List<String> read(Path file) throws ConfigException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (IOException e) {
      throw new ConfigException("cannot read @" + file + ": " + Terminal.explain(e), e);
    }
    if (bytes.length > MAX_BYTES) {
      throw new ConfigException("@" + file + " has more than " + MAX_BYTES + " bytes");
    }
    return split(new String(bytes, Charset.forName(System.getProperty("native.encoding"))));
  }

  /** Splits at white space outside quotes. */
  static List<String> split(String text) {
    ArgumentFile file = new ArgumentFile(text);
    List<String> words = new ArrayList<>();
    while (file.skipToWord()) {
      words.add(file.word());
    }
    return words;
  }

  private boolean skipToWord() {
    for (boolean comment = false; at < text.length(); at++) {
      char c = text.charAt(at);
      comment = c == '#' || (comment && !endsLine(c));
      if (!comment && !Character.isWhitespace(c)) {
        return true;
      }
    }
    return false;
  }

  private String word() {
    StringBuilder word = new StringBuilder();
    char quote = 0;
    while (at < text.length()) {
      char c = text.charAt(at++);
      if (endsLine(c) || (quote == 0 && Character.isWhitespace(c))) {
        break;
      } else if (quote == 0 && (c == '"' || c == '\'')) {
        quote = c;
      } else if (quote != 0 && c == quote) {
        quote = 0;
      } else if (quote != 0 && c == '\\' && at < text.length()) {
        unescape(word);
      } else {
        word.append(c);
      }
    }
    return word.toString();
  }

  private void unescape(StringBuilder word) {
    char c = text.charAt(at++);
    if (endsLine(c)) {
      while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
        at++;
      }
    } else {
      int special = "nrtf".indexOf(c);
      word.append(special < 0 ? c : "\n\r\t\f".charAt(special));
    }
  }

  private static boolean endsLine(char c) {
    return c == '\n' || c == '\r';
  }
}
