package io.weft.trust;

import java.util.Locale;
import java.util.random.RandomGenerator;

/** Makes the name of a node that was given none: {@code USER-HOST-} and random characters. */
final class DefaultName {
  private static final String ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789";
  private static final int RANDOM_CHARS = 8;

  /** With less room in the host label, being unique matters more than fitting it. */
  private static final int MIN_RANDOM_CHARS = 4;

  private static final int MAX_LABEL_CHARS = 63;

  /** Longer words make a name hard to type. */
  private static final int MAX_WORD_CHARS = 20;

  private DefaultName() {}

  /**
   * Fills the first star of a ticket's pattern, drops the others, and fills each {@code ?}.
   *
   * @param user any text, as is {@code host}
   */
  static String of(String pattern, String site, String user, String host, RandomGenerator random) {
    int inName = MAX_LABEL_CHARS - pattern.replace("*", "").length();
    int inHostLabel = inName - 1 - site.length();
    int room = inHostLabel >= MIN_RANDOM_CHARS ? inHostLabel : inName;
    int randomChars = Math.min(RANDOM_CHARS, room);
    String filling =
        prefix(word(user), word(host.split("\\.", 2)[0]), room - randomChars)
            + "?".repeat(randomChars);
    char[] name = pattern.replaceFirst("\\*", filling).replace("*", "").toCharArray();
    for (int i = 0; i < name.length; i++) {
      if (name[i] == '?') {
        name[i] = ALPHABET.charAt(random.nextInt(ALPHABET.length()));
      }
    }
    return new String(name);
  }

  /** Returns {@code USER-HOST-}, with the longer word shortened until it fits. */
  private static String prefix(String user, String host, int room) {
    for (int chars = MAX_WORD_CHARS; chars > 0; chars--) {
      String prefix = withHyphen(user, chars) + withHyphen(host, chars);
      if (prefix.length() <= room) {
        return prefix;
      }
    }
    return "";
  }

  private static String withHyphen(String word, int chars) {
    String start = word.substring(0, Math.min(word.length(), chars));
    return start.isEmpty() || start.endsWith("-") ? start : start + "-";
  }

  /** Keeps the letters and digits of a host name, with a hyphen for each run of others. */
  private static String word(String text) {
    return text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-").replaceFirst("^-", "");
  }
}
