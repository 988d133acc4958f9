package io.weft.cli.exec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.internal.ffi.NativeMemory;
import io.weft.spi.Secrets;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The variables of a child process, byte for byte. It is immutable. */
public final class ChildEnvironment {
  /** The encoding in which Java has decoded its arguments and variables. */
  static final Charset CHARSET = Charset.forName(System.getProperty("sun.jnu.encoding"), UTF_8);

  private static final char UNDECODABLE = '\ufffd';

  /** With one character for each byte. */
  private final Map<String, String> variables;

  private ChildEnvironment(Map<String, String> variables) {
    this.variables = variables;
  }

  /** Returns the variables that this process was started with, but for those that hold a ticket. */
  public static ChildEnvironment inherited() {
    Map<String, String> variables = new LinkedHashMap<>();
    System.getenv()
        .forEach(
            (name, value) -> {
              if (!Secrets.holdsTicket(value)) {
                boolean exact = value.indexOf(UNDECODABLE) < 0;
                variables.put(encode(name), exact ? encode(value) : getenv(name));
              }
            });
    return new ChildEnvironment(variables);
  }

  /** Takes entries of the form {@code NAME=value}, tickets included. */
  public static ChildEnvironment of(List<byte[]> entries) {
    Map<String, String> variables = new LinkedHashMap<>();
    for (byte[] entry : entries) {
      String text = new String(entry, ISO_8859_1);
      int equals = text.indexOf('=');
      if (equals > 0) {
        variables.put(text.substring(0, equals), text.substring(equals + 1));
      }
    }
    return new ChildEnvironment(variables);
  }

  /** Adds or replaces these variables. */
  public ChildEnvironment with(Map<String, String> added) {
    Map<String, String> copy = new LinkedHashMap<>(variables);
    added.forEach((name, value) -> copy.put(encode(name), encode(value)));
    return new ChildEnvironment(copy);
  }

  /** Adds or replaces a variable. */
  public ChildEnvironment with(String name, String value) {
    return with(Map.of(name, value));
  }

  /** Removes these variables. */
  public ChildEnvironment without(String... names) {
    Map<String, String> copy = new LinkedHashMap<>(variables);
    for (String name : names) {
      copy.remove(encode(name));
    }
    return new ChildEnvironment(copy);
  }

  /** Returns a variable's value, unless it is absent or empty. */
  public Optional<String> get(String name) {
    return Optional.ofNullable(variables.get(encode(name)))
        .filter(value -> !value.isEmpty())
        .map(value -> new String(value.getBytes(ISO_8859_1), CHARSET));
  }

  List<byte[]> entries() {
    List<byte[]> entries = new ArrayList<>();
    variables.forEach((name, value) -> entries.add((name + "=" + value).getBytes(ISO_8859_1)));
    return entries;
  }

  private static String encode(String text) {
    return new String(text.getBytes(CHARSET), ISO_8859_1);
  }

  private static String getenv(String name) {
    try (NativeMemory memory = new NativeMemory()) {
      long value = SystemCalls.attempt("getenv", memory.copy(name.getBytes(CHARSET))).value();
      return value == 0
          ? ""
          : new String(
              NativeMemory.read(value, SystemCalls.unchecked("strlen", value)), ISO_8859_1);
    }
  }
}
