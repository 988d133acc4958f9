package io.weft.runtime.select;

import io.weft.Attempt;
import io.weft.runtime.peer.RaceHistory;
import io.weft.spi.Assembly;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The candidates of one race, grouped into waves that start one after another.
 *
 * @param speculative whether the first wave relies on a win for another peer of the same site
 * @param postponed the candidates that lost recently, with the reasons. They start only if the last
 *     winner fails.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record CandidateWaves(
    List<Assembly> candidates, int[] waves, boolean speculative, Map<Assembly, Attempt> postponed) {
  private static final int LAST_WAVE = Integer.MAX_VALUE;

  /** Returns whether no other candidate starts with this one. */
  boolean startsAlone(int candidate) {
    for (int i = 0; i < waves.length; i++) {
      if (i != candidate && waves[i] == waves[candidate]) {
        return false;
      }
    }
    return true;
  }

  /**
   * Orders the waves so that the last winner, and better candidates that have not lost, start
   * first.
   *
   * @param together whether a candidate starts with the one before it. Once a winner is known for
   *     the peer, stacks that differ only in their driver always do.
   * @param siteWinner the last winner for any peer of that site
   */
  static CandidateWaves of(
      List<Assembly> candidates,
      BiPredicate<Assembly, Assembly> together,
      RaceHistory history,
      @Nullable Assembly siteWinner) {
    int known = 0;
    while (known < candidates.size() && !history.hasWon(candidates.get(known))) {
      known++;
    }
    boolean remembered = known < candidates.size();
    int[] waves = new int[candidates.size()];
    Arrays.fill(waves, LAST_WAVE);
    Map<Assembly, Attempt> postponed = new LinkedHashMap<>();
    Assembly previous = null;
    for (int i = 0, wave = 0; i < waves.length && i <= known; i++) {
      Assembly candidate = candidates.get(i);
      Optional<Attempt> loss = remembered ? history.recentLoss(candidate) : Optional.empty();
      if (loss.isPresent()) {
        postponed.put(candidate, loss.get());
      } else {
        boolean joins =
            previous != null
                && (together.test(previous, candidate)
                    || (remembered && extendsStack(previous, candidate)));
        waves[i] = joins ? wave : ++wave;
        previous = candidate;
      }
    }
    int guess = remembered || siteWinner == null ? -1 : candidates.indexOf(siteWinner);
    boolean speculative = guess >= 0 && guess + 1 < waves.length && waves[guess + 1] == waves[0];
    if (speculative) {
      Arrays.fill(waves, guess + 1, waves.length, LAST_WAVE);
    }
    return new CandidateWaves(candidates, waves, speculative, postponed);
  }

  /** Returns whether two stacks have the same components above their drivers. */
  static boolean sameFilters(Assembly one, Assembly other) {
    return other.layers().size() == one.layers().size() && extendsStack(one, other);
  }

  /**
   * Returns whether {@code other} is {@linkplain #sameFilters alike}, or would be without some top
   * layers. No stack extends a bare driver.
   */
  static boolean extendsStack(Assembly one, Assembly other) {
    int depth = one.layers().size() - 1;
    int added = other.layers().size() - one.layers().size();
    if (added < 0 || (added > 0 && depth == 0)) {
      return false;
    }
    for (int i = 0; i < depth; i++) {
      if (!one.layers().get(i).component().equals(other.layers().get(added + i).component())) {
        return false;
      }
    }
    return true;
  }
}
