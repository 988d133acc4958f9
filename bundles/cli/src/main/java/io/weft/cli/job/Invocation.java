package io.weft.cli.job;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.weft.cli.exec.ChildEnvironment;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How the user started {@code weft run}. The launcher script and Java both change the environment,
 * so the script saves the original in variables of its own: see {@code save_invocation} in {@code
 * scripts/lib/jvm.sh}.
 *
 * @param environment the user's variables, byte for byte
 * @param variables the same, decoded
 * @param descriptors those that were open, above standard error
 * @param command the path of the launcher script
 */
public record Invocation(
    ChildEnvironment environment,
    Map<String, String> variables,
    List<Integer> descriptors,
    String command) {
  private static final String SAVED = "WEFT_SAVED_";

  /** Copies the collections. */
  public Invocation {
    variables = Map.copyOf(variables);
    descriptors = List.copyOf(descriptors);
  }

  /** Returns that of this process. */
  public static Invocation current() throws IOException {
    List<String> entries = readEnvironment();
    if (System.getenv(SAVED + "COUNT") != null) {
      entries = savedEntries(entries);
    }
    Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    Map<String, String> variables = new HashMap<>();
    for (String entry : entries) {
      String[] parts = new String(entry.getBytes(ISO_8859_1), charset).split("=", 2);
      variables.putIfAbsent(parts[0], parts.length > 1 ? parts[1] : "");
    }
    return new Invocation(
        ChildEnvironment.of(entries.stream().map(entry -> entry.getBytes(ISO_8859_1)).toList()),
        variables,
        Stream.of(System.getenv().getOrDefault(SAVED + "DESCRIPTORS", "").split(" ", -1))
            .filter(number -> !number.isEmpty())
            .map(Integer::valueOf)
            .toList(),
        System.getenv().getOrDefault(SAVED + "COMMAND", "weft"));
  }

  private static List<String> savedEntries(List<String> entries) {
    Map<String, String> own = new HashMap<>();
    for (String entry : entries) {
      String[] parts = entry.split("=", 2);
      own.put(parts[0], parts.length > 1 ? parts[1] : "");
    }
    List<String> saved = new ArrayList<>();
    for (int i = 0; i < Integer.parseInt(System.getenv(SAVED + "COUNT")); i++) {
      String entry = own.getOrDefault(SAVED + i, "");
      // A secret is saved by its name alone.
      saved.add(own.containsKey(entry) ? entry + "=" + own.get(entry) : entry);
    }
    return saved;
  }

  /** Returns this process's entries, with one character for each byte. */
  private static List<String> readEnvironment() throws IOException {
    String[] words = Files.readString(Path.of("/proc/self/environ"), ISO_8859_1).split("\0", -1);
    return List.of(words).subList(0, words.length - 1);
  }
}
