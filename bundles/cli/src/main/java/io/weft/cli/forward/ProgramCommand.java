package io.weft.cli.forward;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.charset.Charset;
import java.util.List;

/**
 * The words of a program for {@code weft expose}, with {@code {port}} or {@code {socket}} in them.
 */
public final class ProgramCommand {
  private static final String PORT = "{port}";
  private static final String SOCKET = "{socket}";

  /** One character for each byte. */
  private final List<String> words;

  /**
   * Takes the program's name and arguments.
   *
   * @throws IllegalArgumentException unless they hold exactly one kind of placeholder
   */
  public ProgramCommand(List<byte[]> words) {
    this.words = words.stream().map(word -> new String(word, ISO_8859_1)).toList();
    if (has(PORT) == has(SOCKET)) {
      throw new IllegalArgumentException(
          "write either {port} or {socket} in the program's arguments, where it is told to listen");
    }
  }

  private boolean has(String placeholder) {
    return words.stream().anyMatch(word -> word.contains(placeholder));
  }

  boolean usesPort() {
    return has(PORT);
  }

  List<byte[]> filledWith(String address) {
    Charset fileNames = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    String bytes = new String(address.getBytes(fileNames), ISO_8859_1);
    String placeholder = usesPort() ? PORT : SOCKET;
    return words.stream()
        .map(word -> word.replace(placeholder, bytes).getBytes(ISO_8859_1))
        .toList();
  }
}
