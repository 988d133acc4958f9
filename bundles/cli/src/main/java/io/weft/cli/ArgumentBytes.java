package io.weft.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.ConfigException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Recovers the bytes of file names on the command line, which Java has decoded by the locale. */
final class ArgumentBytes {
  private static final char UNDECODABLE = '\ufffd';

  private final Charset charset =
      System.getProperty("os.name", "").startsWith("Windows")
          ? UTF_8
          : Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"), UTF_8);

  /** The arguments not yet recovered, with one character for each byte. */
  private final List<String> unused = new ArrayList<>();

  ArgumentBytes() {
    try {
      unused.addAll(
          List.of(Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1).split("\0")));
    } catch (IOException notLinux) {
      // Without it, only names that the locale can encode are found.
    }
  }

  /** Returns an argument's bytes. Arguments that decode alike are matched in order. */
  byte[] of(String word) throws ConfigException {
    if (word.indexOf(UNDECODABLE) < 0) {
      return word.getBytes(charset);
    }
    for (Iterator<String> arguments = unused.iterator(); arguments.hasNext(); ) {
      String whole = arguments.next();
      for (String candidate : List.of(whole, whole.replaceFirst("^--[a-z-]+=", ""))) {
        byte[] bytes = candidate.getBytes(ISO_8859_1);
        if (new String(bytes, charset).equals(word)) {
          arguments.remove();
          return bytes;
        }
      }
    }
    throw new ConfigException(
        "the locale cannot encode \"" + word + "\": run with LC_ALL=C.UTF-8, or name its folder");
  }

  byte[] path(String word) throws ConfigException {
    // It would mean the current folder, and is more likely a variable that was never set.
    if (word.isEmpty()) {
      throw new ConfigException("a path is empty: write . for the current folder");
    }
    return of(word);
  }
}
