package io.weft.spi;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds secrets in text, so that no message repeats them: tickets and their fragments, the login of
 * a proxy, and this process's HTTP token.
 */
public final class Secrets {
  /** What stands in the place of a secret. */
  public static final String REDACTED = "[redacted]";

  /** The shortest fragment that is recognised. A secret key takes 43 characters of a ticket. */
  private static final int WINDOW = 40;

  private static final int MIN_TOKEN_CHARS = 16;
  private static final String TOKEN = System.getenv().getOrDefault("WEFT_HTTP_TOKEN", "").strip();

  private Secrets() {}

  /** Compiled on first use, which most runs never reach. */
  private static final class Patterns {
    static final Pattern PREFIX =
        Pattern.compile("(?i)weft[0-9]{1,3}\\.(?=[\\w-]{" + WINDOW + "})");
    static final Pattern LOGIN =
        Pattern.compile(
            "(?<=://)[^\\s/:]{0,256}:\\S{1,1024}(?=@)"
                + "|(?<![\\w.%-])[\\w.%-]{1,256}:[^\\s/]{1,1024}(?=@[\\w.-]{1,253}:[0-9])");
  }

  /** Tells whether the text holds the start of a ticket, however it is quoted or wrapped. */
  public static boolean holdsTicket(String text) {
    if (text.length() < WINDOW) {
      return false;
    }
    StringBuilder joined = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (isBase64(c) || c == '.' || c == '/') {
        joined.append(c);
      }
    }
    String line = joined.toString();
    for (Matcher prefix = Patterns.PREFIX.matcher(line); prefix.find(); ) {
      if (looksRandom(line.substring(prefix.end(), endOfRun(line, prefix.end())))) {
        return true;
      }
    }
    return false;
  }

  /** Returns the text with {@link #REDACTED} in the place of each secret. */
  public static String redact(String text) {
    String safe = TOKEN.length() < MIN_TOKEN_CHARS ? text : text.replace(TOKEN, REDACTED);
    if (safe.indexOf('@') >= 0) {
      safe = Patterns.LOGIN.matcher(safe).replaceAll(REDACTED);
    }
    return safe.length() < WINDOW ? safe : redactFragments(safe);
  }

  private static String redactFragments(String text) {
    StringBuilder out = new StringBuilder(text.length());
    for (int at = 0; at < text.length(); ) {
      int end = endOfRun(text, at);
      if (end == at) {
        out.append(text.charAt(at++));
      } else {
        boolean secret = end - at >= WINDOW && looksRandom(text.substring(at, end));
        out.append(secret ? REDACTED : text.substring(at, end));
        at = end;
      }
    }
    return out.toString();
  }

  /** Returns where a run of base64url ends. It continues across line breaks. */
  private static int endOfRun(String text, int start) {
    int end = start;
    for (int at = start; at < text.length() && isBase64(text.charAt(at)); ) {
      end = ++at;
      boolean lineBreak = false;
      for (; at < text.length() && " \t\r\n\\=>".indexOf(text.charAt(at)) >= 0; at++) {
        lineBreak |= text.charAt(at) == '\n' || text.charAt(at) == '\r';
      }
      if (at > end && !lineBreak) {
        break;
      }
    }
    return end;
  }

  /**
   * Base64 has as many capitals as small letters, and few separators. Hexadecimal digests, Java
   * identifiers and most file names do not.
   */
  private static boolean looksRandom(String run) {
    StringBuilder window = new StringBuilder();
    int capitals = 0;
    int small = 0;
    int separators = 0;
    for (int i = 0; i < run.length(); i++) {
      if (!isBase64(run.charAt(i))) {
        continue;
      }
      char added = run.charAt(i);
      window.append(added);
      char dropped = window.length() > WINDOW ? window.charAt(window.length() - WINDOW - 1) : '0';
      capitals += count(added, 'A', 'Z') - count(dropped, 'A', 'Z');
      small += count(added, 'a', 'z') - count(dropped, 'a', 'z');
      separators += (isSeparator(added) ? 1 : 0) - (isSeparator(dropped) ? 1 : 0);
      if (window.length() >= WINDOW && capitals >= 13 && small >= 8 && separators <= 4) {
        return true;
      }
    }
    return false;
  }

  private static int count(char c, char first, char last) {
    return c >= first && c <= last ? 1 : 0;
  }

  private static boolean isSeparator(char c) {
    return c == '-' || c == '_';
  }

  private static boolean isBase64(char c) {
    return c < 128 && (Character.isLetterOrDigit(c) || isSeparator(c));
  }
}
