package io.weft.mpi.job;

import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** What the root steward knows of every rank. Its steward's lock guards it. */
final class Roll {
  private final Share own;
  private final BitSet claimed;
  private final BitSet arrived = new BitSet();
  private final BitSet left = new BitSet();
  private final SortedMap<Integer, Word.Arrived> places = new TreeMap<>();

  Roll(Share own) {
    this.own = own;
    this.claimed = own.ranks();
  }

  /** Gives ranks to a part, or returns why it cannot have them. */
  Optional<String> claim(Share part) {
    if (part.size() != own.size()) {
      return Optional.of(
          "job %s has size %d, not %d".formatted(own.job(), own.size(), part.size()));
    }
    BitSet taken = part.ranks();
    taken.and(claimed);
    if (!taken.isEmpty()) {
      return Optional.of(
          "another part of job %s has %s: check --first-rank"
              .formatted(own.job(), Share.describe(taken)));
    }
    claimed.or(part.ranks());
    return Optional.empty();
  }

  boolean hasAllParts() {
    return claimed.cardinality() == own.size();
  }

  /** Takes a word from below, and returns what all must hear as a result. */
  List<? extends Word> take(Word word) {
    switch (word) {
      case Word.Arrived one -> {
        arrived.set(one.rank());
        if (places.put(one.rank(), one) == null && places.size() == own.size()) {
          return List.copyOf(places.values());
        }
      }
      case Word.Left(int rank) -> left.set(rank);
      case Word.Impatient(Duration waited, boolean forParts) -> {
        BitSet missing = (BitSet) (forParts ? claimed : arrived).clone();
        missing.flip(0, own.size());
        return missing.isEmpty()
            ? List.of()
            : List.of(new Word.Failed(timedOut(own, missing, waited)));
      }
      default -> throw new IllegalArgumentException(word + " is not for the roll");
    }
    BitSet absent = (BitSet) left.clone();
    absent.andNot(arrived);
    if (!absent.isEmpty() && !arrived.isEmpty()) {
      String message = Share.describe(absent) + " ended without calling MPI.Init";
      return List.of(new Word.Failed(new Failure(1, message)));
    }
    return left.cardinality() == own.size() ? List.of(new Word.Over()) : List.of();
  }

  static Failure timedOut(Share share, BitSet missing, Duration waited) {
    return new Failure(
        1,
        "%s did not join job %s within %d s: start every part, or raise --wait; parts of different owners need --with at both ends"
            .formatted(
                Share.describe(missing), share.job(), Math.ceilDiv(waited.toMillis(), 1000)));
  }
}
