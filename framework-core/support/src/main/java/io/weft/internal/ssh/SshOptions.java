package io.weft.internal.ssh;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Splits and validates the setting {@code options}. It is never passed to a shell. */
public final class SshOptions {
  /** Flags that would stop Weft from controlling the master or reading its log. */
  public static final String RESERVED_FLAGS = "-E -f -G -M -O -Q -q -V -W -y";

  private static final String FLAGS_WITH_A_VALUE = "BbcDeFIiJLlmoPpRSw";

  private SshOptions() {}

  /** Cuts text at white space, except between single or double quotes. Nothing is expanded. */
  public static List<String> split(String text) {
    List<String> words = new ArrayList<>();
    for (int at = 0; at < text.length(); at++) {
      int start = at;
      StringBuilder word = new StringBuilder();
      for (; at < text.length() && !Character.isWhitespace(text.charAt(at)); at++) {
        char c = text.charAt(at);
        if (c == '"' || c == '\'') {
          int end = text.indexOf(c, at + 1);
          if (end < 0) {
            throw new IllegalArgumentException("a quote is not closed");
          }
          word.append(text, at + 1, end);
          at = end;
        } else {
          word.append(c);
        }
      }
      if (at > start) {
        words.add(word.toString());
      }
    }
    return words;
  }

  /** Returns whether the text has only options. To ssh, any other word would be the host. */
  public static boolean valid(String text) {
    for (Iterator<String> words = split(text).iterator(); words.hasNext(); ) {
      String word = words.next();
      if (word.length() < 2 || word.charAt(0) != '-' || !validFlags(word, words)) {
        return false;
      }
    }
    return true;
  }

  /** Checks a word such as {@code -Cp22}, and takes the next if that is its value. */
  private static boolean validFlags(String word, Iterator<String> rest) {
    for (int at = 1; at < word.length(); at++) {
      char flag = word.charAt(at);
      if (RESERVED_FLAGS.indexOf(flag) >= 0) {
        return false;
      }
      if (FLAGS_WITH_A_VALUE.indexOf(flag) >= 0) {
        return at < word.length() - 1 || (rest.hasNext() && !rest.next().isEmpty());
      }
    }
    return true;
  }
}
