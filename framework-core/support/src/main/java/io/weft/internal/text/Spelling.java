package io.weft.internal.text;

import java.util.Collection;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeSet;

/** Guesses what a mistyped word was meant to be. */
public final class Spelling {
  private static final int MAX_CHARS = 80;

  private Spelling() {}

  /** Returns the valid word that is most like {@code given}, if one is near enough. */
  public static Optional<String> nearest(String given, Collection<String> valid) {
    if (given.isEmpty() || given.length() > MAX_CHARS) {
      return Optional.empty();
    }
    String typed = given.toLowerCase(Locale.ROOT);
    String best = null;
    int bestDistance = Integer.MAX_VALUE;
    for (String word : new TreeSet<>(valid)) {
      String folded = word.toLowerCase(Locale.ROOT);
      int distance = distance(typed, folded);
      boolean near =
          distance <= Math.max(typed.length(), folded.length()) / 2
              || folded.startsWith(typed)
              || typed.startsWith(folded);
      if (near && distance < bestDistance) {
        best = word;
        bestDistance = distance;
      }
    }
    return Optional.ofNullable(best);
  }

  /** Counts the characters to add, drop, change or swap with a neighbour. */
  private static int distance(String from, String to) {
    int[][] cost = new int[from.length() + 1][to.length() + 1];
    for (int i = 0; i <= from.length(); i++) {
      for (int j = 0; j <= to.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int change = cost[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
        cost[i][j] = Math.min(change, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && from.charAt(i - 1) == to.charAt(j - 2)
            && from.charAt(i - 2) == to.charAt(j - 1)) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[from.length()][to.length()];
  }
}
