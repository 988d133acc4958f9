package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;

/** One pattern of {@code --exclude}, with rsync's rules. */
final class ExcludePattern {
  /** An escaped character, a run of stars, a class in brackets, or any other character. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "\\\\.|\\*+|\\[(?<not>[!^])?+(?<members>\\]?+(?:\\[:[a-z]+:\\]|\\\\.|[^\\]])*+)\\]|.",
          Pattern.DOTALL);

  private static final Pattern MEMBER =
      Pattern.compile(
          "\\[:(?<class>[a-z]+):\\]|\\\\?(?<from>.)(?:-\\\\?(?<to>.))?", Pattern.DOTALL);

  private final Pattern regex;
  private final boolean foldersOnly;

  /**
   * Compiles a pattern for paths that start with a slash.
   *
   * @throws IllegalArgumentException if it is malformed
   */
  ExcludePattern(String pattern) {
    String glob = pattern.replaceFirst("/(\\*\\*\\*)?\\z", "");
    if (glob.isEmpty()) {
      throw new IllegalArgumentException("--exclude \"" + pattern + "\" names nothing");
    }
    boolean wild = pattern.chars().anyMatch(c -> "*?[".indexOf(c) >= 0);
    String start = glob.startsWith("/") || glob.startsWith("**") ? "" : ".*/";
    try {
      regex =
          Pattern.compile(start + (wild ? translate(glob) : Pattern.quote(glob)), Pattern.DOTALL);
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException(
          "--exclude \"" + pattern + "\" has a bad range or class in brackets", e);
    }
    foldersOnly = !glob.equals(pattern);
  }

  /** Decodes a path or a pattern name by name, as {@link FileName#text} does. */
  static String text(byte[] path) {
    return Arrays.stream(new String(path, ISO_8859_1).split("/", -1))
        .map(name -> new FileName(name).text())
        .collect(Collectors.joining("/"));
  }

  boolean matches(String path, boolean folder) {
    return (folder || !foldersOnly) && regex.matcher(path).matches();
  }

  private static String translate(String glob) {
    StringBuilder regex = new StringBuilder();
    for (Matcher token = TOKEN.matcher(glob); token.find(); ) {
      String text = token.group();
      if (token.group("members") != null) {
        regex.append(token.group("not") == null ? "(?!/)[" : "(?!/)[^");
        for (Matcher member = MEMBER.matcher(token.group("members")); member.find(); ) {
          regex.append(translateMember(member));
        }
        regex.append(']');
      } else if (text.startsWith("*")) {
        regex.append(text.length() == 1 ? "[^/]*" : ".*");
      } else {
        regex.append(text.equals("?") ? "[^/]" : literal(text));
      }
    }
    return regex.toString();
  }

  private static String translateMember(Matcher member) {
    String name = member.group("class");
    if (name != null) {
      String title = name.substring(0, 1).toUpperCase(Locale.ROOT) + name.substring(1);
      return "\\p{" + (name.equals("xdigit") ? "XDigit" : title) + "}";
    }
    String to = member.group("to");
    return literal(member.group("from")) + (to == null ? "" : "-" + literal(to));
  }

  /** Matches the last character of a token. */
  private static String literal(String token) {
    return "\\x{" + Integer.toHexString(token.codePointBefore(token.length())) + "}";
  }
}
