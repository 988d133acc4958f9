package io.weft.mpi.job;

import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The root coordinator's record of which ranks have been claimed by a part, have called Init, and
 * have called Finalize. The coordinator's lock guards it.
 */
final class RankTable {
  private final RankRange own;
  private final BitSet claimed;
  private final BitSet initialized = new BitSet();
  private final BitSet finalized = new BitSet();
  private final SortedMap<Integer, JobMessage.Initialized> locations = new TreeMap<>();

  RankTable(RankRange own) {
    this.own = own;
    this.claimed = own.ranks();
  }

  /** Gives ranks to a part, or returns why it cannot have them. */
  Optional<String> claim(RankRange part) {
    if (part.size() != own.size()) {
      return Optional.of(
          "job %s has size %s, not %s".formatted(own.job(), own.size(), part.size()));
    }
    BitSet taken = part.ranks();
    taken.and(claimed);
    if (!taken.isEmpty()) {
      return Optional.of(
          "another part of job %s has %s: check --first-rank"
              .formatted(own.job(), RankRange.describe(taken)));
    }
    claimed.or(part.ranks());
    return Optional.empty();
  }

  boolean hasAllParts() {
    return claimed.cardinality() == own.size();
  }

  /** Records a child's report, and returns the messages that must go to all as a result. */
  List<? extends JobMessage> record(JobMessage message) {
    switch (message) {
      case JobMessage.Initialized one -> {
        initialized.set(one.rank());
        if (locations.put(one.rank(), one) == null && locations.size() == own.size()) {
          return List.copyOf(locations.values());
        }
      }
      case JobMessage.Finalized(int rank) -> finalized.set(rank);
      case JobMessage.TimedOut(Duration waited, boolean forParts) -> {
        BitSet missing = (BitSet) (forParts ? claimed : initialized).clone();
        missing.flip(0, own.size());
        return missing.isEmpty()
            ? List.of()
            : List.of(new JobMessage.Failed(timedOut(own, missing, waited)));
      }
      default -> throw new IllegalArgumentException(message + " is not a report for the root");
    }
    BitSet absent = (BitSet) finalized.clone();
    absent.andNot(initialized);
    if (!absent.isEmpty() && !initialized.isEmpty()) {
      String reason = RankRange.describe(absent) + " ended without calling MPI.Init";
      return List.of(new JobMessage.Failed(new JobFailure(1, reason)));
    }
    return finalized.cardinality() == own.size()
        ? List.of(new JobMessage.AllFinalized())
        : List.of();
  }

  static JobFailure timedOut(RankRange range, BitSet missing, Duration waited) {
    return new JobFailure(
        1,
        "%s did not join job %s within %s s: start every part, or raise --wait; parts of different owners need --with at both ends"
            .formatted(
                RankRange.describe(missing), range.job(), Math.ceilDiv(waited.toMillis(), 1000)));
  }
}
