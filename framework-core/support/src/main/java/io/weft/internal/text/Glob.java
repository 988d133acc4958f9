package io.weft.internal.text;

/** A pattern in which {@code *} stands for any run of characters and {@code ?} for any one. */
public record Glob(String pattern) {
  public static final Glob ANY = new Glob("*");

  /** Returns whether the whole of {@code text} matches, in at most quadratic time. */
  public boolean matches(String text) {
    int p = 0;
    int t = 0;
    int lastStar = -1;
    int retryAt = 0;
    while (t < text.length()) {
      boolean more = p < pattern.length();
      if (more && pattern.charAt(p) == '*') {
        lastStar = p++;
        retryAt = t;
      } else if (more && (pattern.charAt(p) == '?' || pattern.charAt(p) == text.charAt(t))) {
        p++;
        t++;
      } else if (lastStar >= 0) {
        p = lastStar + 1;
        t = ++retryAt;
      } else {
        return false;
      }
    }
    while (p < pattern.length() && pattern.charAt(p) == '*') {
      p++;
    }
    return p == pattern.length();
  }

  @Override
  public String toString() {
    return pattern;
  }
}
