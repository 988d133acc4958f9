package io.weft.mpi.coll;

import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Offer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** Ranks the algorithms that a communicator can use. It is immutable. */
public final class AlgorithmSelector {
  /**
   * One algorithm's score for one call.
   *
   * @param score 0 if it cannot be used
   * @param why where the score comes from
   * @param recency which of two equal scores wins: the one that was set by the later entry
   */
  public record Candidate(Algorithm algorithm, int score, String why, int recency) {
    /** Returns the score as people write it. */
    public String scoreText() {
      return score == TuningRule.INFINITE ? "inf" : Integer.toString(score);
    }
  }

  /** A range of communicator and message sizes in which all algorithms keep their scores. */
  public record Row(
      Collective collective, SizeRange ranks, SizeRange bytes, List<Candidate> candidates) {}

  private static final Set<Collective> SIZELESS =
      EnumSet.of(Collective.BARRIER, Collective.GATHERV, Collective.SCATTERV, Collective.ALLTOALLV);

  private final List<Algorithm> algorithms;
  private final List<TuningRule> tuning;

  AlgorithmSelector(List<Algorithm> algorithms, List<TuningRule> tuning) {
    this.algorithms = List.copyOf(algorithms);
    this.tuning = List.copyOf(tuning);
  }

  /** Returns the algorithms that offer the collective at all, with the winner first. */
  public List<Candidate> rank(SelectionCriteria criteria) {
    return algorithms.stream()
        .filter(algorithm -> offers(algorithm, criteria.collective()).findAny().isPresent())
        .map(algorithm -> candidate(algorithm, criteria))
        .sorted(
            Comparator.comparingInt(Candidate::score)
                .thenComparingInt(Candidate::recency)
                .reversed())
        .toList();
  }

  Algorithm choose(SelectionCriteria criteria) {
    Candidate best = rank(criteria).getFirst();
    if (best.score() == 0) {
      throw new IllegalArgumentException(
          "tuning has turned off every algorithm for %s of %s bytes among %s ranks, as in %s"
              .formatted(criteria.collective(), criteria.bytes(), criteria.ranks(), best.why()));
    }
    return best.algorithm();
  }

  /** Returns the ranking for each range of sizes, for the communicator sizes in {@code ranks}. */
  public List<Row> table(Collective collective, SizeRange ranks, Set<Offer.Need> facts) {
    List<SizeRange> rankEdges = new ArrayList<>();
    List<SizeRange> byteEdges = new ArrayList<>();
    for (Algorithm algorithm : algorithms) {
      for (Offer offer : offers(algorithm, collective).toList()) {
        rankEdges.add(new SizeRange(offer.minRanks(), offer.maxRanks()));
        byteEdges.add(new SizeRange(offer.minBytes(), offer.maxBytes()));
      }
    }
    for (TuningRule rule : tuning) {
      rankEdges.addAll(rule.ranks());
      byteEdges.addAll(rule.bytes());
    }
    rankEdges.replaceAll(
        edge -> edge.max() < Integer.MAX_VALUE ? edge : new SizeRange(edge.min(), Long.MAX_VALUE));
    List<Row> rows = new ArrayList<>();
    for (Span<List<Span<List<Candidate>>>> band :
        spans(
            ranks,
            rankEdges,
            size ->
                spans(
                    SizeRange.ALL,
                    SIZELESS.contains(collective) ? List.of() : byteEdges,
                    bytes ->
                        rank(
                            new SelectionCriteria(
                                collective,
                                bytes,
                                Math.clamp(size, 1, Integer.MAX_VALUE),
                                facts))))) {
      band.value.forEach(cell -> rows.add(new Row(collective, band.range, cell.range, cell.value)));
    }
    return rows;
  }

  private record Span<T>(SizeRange range, T value) {}

  /** Cuts {@code whole} at the ends of the ranges, and joins neighbours that have equal values. */
  private static <T> List<Span<T>> spans(
      SizeRange whole, List<SizeRange> edges, LongFunction<T> valueAt) {
    TreeSet<Long> ends = new TreeSet<>(List.of(whole.max()));
    edges.forEach(edge -> ends.addAll(List.of(edge.min() - 1, edge.max())));
    List<Span<T>> spans = new ArrayList<>();
    long from = whole.min();
    for (long end : ends.subSet(whole.min(), true, whole.max(), true)) {
      T value = valueAt.apply(from);
      if (!spans.isEmpty() && spans.getLast().value.equals(value)) {
        from = spans.removeLast().range.min();
      }
      spans.add(new Span<>(new SizeRange(from, end), value));
      from = end + 1;
    }
    return spans;
  }

  private Candidate candidate(Algorithm algorithm, SelectionCriteria criteria) {
    Offer best =
        offers(algorithm, criteria.collective())
            .filter(criteria::fits)
            .max(Comparator.comparingInt(Offer::score))
            .orElse(null);
    if (best == null) {
      List<String> terms =
          offers(algorithm, criteria.collective()).map(AlgorithmSelector::terms).toList();
      return new Candidate(algorithm, 0, "offered only for " + String.join("; ", terms), -1);
    }
    for (int i = tuning.size() - 1; i >= 0; i--) {
      TuningRule rule = tuning.get(i);
      if (rule.algorithm().equals(algorithm.name()) && rule.applies(criteria)) {
        return new Candidate(algorithm, rule.score(), rule.origin() + ": " + rule.text(), i);
      }
    }
    return new Candidate(algorithm, best.score(), "its offer for " + terms(best), -1);
  }

  private static Stream<Offer> offers(Algorithm algorithm, Collective collective) {
    return algorithm.offers().stream().filter(offer -> offer.collective() == collective);
  }

  private static String terms(Offer offer) {
    List<String> terms = new ArrayList<>();
    if (offer.minBytes() > 0 || offer.maxBytes() < Long.MAX_VALUE) {
      terms.add(new SizeRange(offer.minBytes(), offer.maxBytes()) + " bytes");
    }
    if (offer.maxRanks() < Integer.MAX_VALUE) {
      terms.add(new SizeRange(offer.minRanks(), offer.maxRanks()) + " ranks");
    } else if (offer.minRanks() > 1) {
      terms.add(offer.minRanks() + "-inf ranks");
    }
    for (Offer.Need need : new TreeSet<>(offer.needs())) {
      terms.add(
          switch (need) {
            case COMMUTATIVE -> "commutative operations";
            case SEVERAL_HOSTS -> "several hosts";
            case SEVERAL_SITES -> "several sites";
          });
    }
    return terms.isEmpty() ? "any call" : String.join(", ", terms);
  }
}
