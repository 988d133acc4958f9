package io.weft.mpi.spi;

import java.util.EnumSet;
import java.util.Set;

/**
 * Says that an algorithm can do a collective for a range of message and communicator sizes, and how
 * well. Ranges include both ends. Of an algorithm's offers that fit a call, the highest counts.
 *
 * @param score from 1 to {@link #MAX_SCORE}. The built-in algorithms use up to 50 on one host, and
 *     up to 80 across hosts.
 */
public record Offer(
    Collective collective,
    int score,
    long minBytes,
    long maxBytes,
    int minRanks,
    int maxRanks,
    Set<Need> needs) {
  /** The highest score that an algorithm can give itself. */
  public static final int MAX_SCORE = 1_000_000;

  /** A further condition of an offer. */
  public enum Need {
    /** The reduction may take its operands in any order. */
    COMMUTATIVE,
    /** The ranks are on more than one host. */
    SEVERAL_HOSTS,
    /** The ranks are in more than one site. */
    SEVERAL_SITES
  }

  /** Refuses an empty range, and a score that is out of bounds. */
  public Offer {
    needs = Set.copyOf(needs);
    if (score < 1 || score > MAX_SCORE) {
      throw new IllegalArgumentException("the score " + score + " is not from 1 to " + MAX_SCORE);
    }
    if (minBytes < 0 || minBytes > maxBytes || minRanks < 1 || minRanks > maxRanks) {
      throw new IllegalArgumentException(
          "no call has %s to %s bytes and %s to %s ranks"
              .formatted(minBytes, maxBytes, minRanks, maxRanks));
    }
  }

  /** Returns an offer for every call of a collective. */
  public static Offer of(Collective collective, int score) {
    return new Offer(collective, score, 0, Long.MAX_VALUE, 1, Integer.MAX_VALUE, Set.of());
  }

  /** Returns it for these message sizes, as {@link Collective} defines them. */
  public Offer bytes(long min, long max) {
    return new Offer(collective, score, min, max, minRanks, maxRanks, needs);
  }

  /** Returns it for these communicator sizes. */
  public Offer ranks(int min, int max) {
    return new Offer(collective, score, minBytes, maxBytes, min, max, needs);
  }

  /** Returns it with one more condition. */
  public Offer needing(Need need) {
    Set<Need> more = EnumSet.of(need);
    more.addAll(needs);
    return new Offer(collective, score, minBytes, maxBytes, minRanks, maxRanks, more);
  }
}
