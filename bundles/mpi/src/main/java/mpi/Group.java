package mpi;

import static mpi.Binding.MPI_JAVA;
import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.p2p.RankPeer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An ordered set of processes. */
public final class Group implements Freeable {
  /** A constant of MPJ Express. The group without members is {@link MPI#GROUP_EMPTY}. */
  public static final int EMPTY = 3;

  private @Nullable List<RankPeer> members;

  Group(List<RankPeer> members) {
    this.members = members;
  }

  List<RankPeer> members() {
    if (members == null) {
      throw new Fault(ErrorClass.GROUP, "the group has been freed");
    }
    return members;
  }

  static List<RankPeer> membersOf(@Nullable Group group) {
    if (group == null) {
      throw new Fault(ErrorClass.GROUP, "the group is null");
    }
    return group.members();
  }

  static int compare(List<RankPeer> first, List<RankPeer> second) {
    if (first.equals(second)) {
      return MPI.IDENT;
    }
    return Set.copyOf(first).equals(Set.copyOf(second)) ? MPI.SIMILAR : MPI.UNEQUAL;
  }

  private static Group filter(Group group, Group other, boolean inOther) {
    Set<RankPeer> others = Set.copyOf(membersOf(other));
    return new Group(
        membersOf(group).stream().filter(peer -> others.contains(peer) == inOther).toList());
  }

  private Group pick(IntStream ranks) {
    Set<RankPeer> picked = new LinkedHashSet<>();
    ranks.forEachOrdered(
        rank -> {
          EnvelopeChecks.checkRank(rank, members().size());
          if (!picked.add(members().get(rank))) {
            throw new Fault(ErrorClass.RANK, "rank " + rank + " is named twice");
          }
        });
    return new Group(List.copyOf(picked));
  }

  private Group pick(int[] ranks) {
    return pick(Arrays.stream(Fault.checkArray(ranks, "ranks")));
  }

  private static IntStream expand(int[][] ranges) {
    return Arrays.stream(Fault.checkArray(ranges, "ranges"))
        .flatMapToInt(
            range -> {
              if (Fault.checkArray(range, "a range").length < 3
                  || range[2] == 0
                  || ((long) range[1] - range[0]) * range[2] < 0) {
                throw new Fault(
                    ErrorClass.RANK,
                    Arrays.toString(range)
                        + " is not a first rank, a last one, and a stride that leads there");
              }
              return IntStream.rangeClosed(0, (range[1] - range[0]) / range[2])
                  .map(i -> range[0] + i * range[2]);
            });
  }

  public int getSize() {
    return OPEN_MPI.get(() -> members().size());
  }

  /** Returns this process's rank, or {@link MPI#UNDEFINED} if it is no member. */
  public int getRank() {
    return OPEN_MPI.get(this::rank);
  }

  int rank() {
    int rank = members().indexOf(MPI.engine().self().local().getFirst());
    return rank < 0 ? MPI.UNDEFINED : rank;
  }

  @Override
  public void free() {
    if (!equals(MPI.GROUP_EMPTY)) {
      members = null;
    }
  }

  public boolean isNull() {
    return members == null;
  }

  /**
   * Returns the ranks in the second group of members of the first; {@link MPI#UNDEFINED} for those
   * that it lacks.
   */
  public static int[] translateRanks(Group group1, int[] ranks1, Group group2) {
    return OPEN_MPI.get(() -> translate(group1, ranks1, group2));
  }

  private static int[] translate(Group group1, int[] ranks1, Group group2) {
    List<RankPeer> from = membersOf(group1);
    Map<RankPeer, Integer> to = new HashMap<>();
    membersOf(group2).forEach(peer -> to.put(peer, to.size()));
    int[] ranks = Fault.checkArray(ranks1, "ranks").clone();
    for (int i = 0; i < ranks.length; i++) {
      if (ranks[i] != MPI.PROC_NULL) {
        EnvelopeChecks.checkRank(ranks[i], from.size());
        ranks[i] = to.getOrDefault(from.get(ranks[i]), MPI.UNDEFINED);
      }
    }
    return ranks;
  }

  /**
   * Returns {@link MPI#IDENT}, {@link MPI#SIMILAR} if only the order differs, or {@link
   * MPI#UNEQUAL}.
   */
  public static int compare(Group group1, Group group2) {
    return OPEN_MPI.get(() -> compare(membersOf(group1), membersOf(group2)));
  }

  /** Returns the first group, and then the rest of the second. */
  public static Group union(Group group1, Group group2) {
    return OPEN_MPI.get(() -> concat(group1, group2));
  }

  private static Group concat(Group group1, Group group2) {
    return new Group(
        Stream.concat(membersOf(group1).stream(), membersOf(group2).stream()).distinct().toList());
  }

  /** Returns the members of the first group that are in the second. */
  public static Group intersection(Group group1, Group group2) {
    return OPEN_MPI.get(() -> filter(group1, group2, true));
  }

  /** Returns the members of the first group that are not in the second. */
  public static Group difference(Group group1, Group group2) {
    return OPEN_MPI.get(() -> filter(group1, group2, false));
  }

  /** Returns these members, in this order. */
  public Group incl(int[] ranks) {
    return OPEN_MPI.get(() -> pick(ranks));
  }

  /** Returns all members but these. */
  public Group excl(int[] ranks) {
    return OPEN_MPI.get(() -> filter(this, pick(ranks), false));
  }

  /** As {@link #incl}, for triples of a first rank, a last one and a stride. */
  public Group rangeIncl(int[][] ranges) {
    return OPEN_MPI.get(() -> pick(expand(ranges)));
  }

  /** As {@link #excl}, for such triples. */
  public Group rangeExcl(int[][] ranges) {
    return OPEN_MPI.get(() -> filter(this, pick(expand(ranges)), false));
  }

  /** The mpiJava 1.2 form of {@link #getSize}. */
  public int Size() {
    return MPI_JAVA.get(() -> members().size());
  }

  /** The mpiJava 1.2 form of {@link #getRank}. */
  public int Rank() {
    return MPI_JAVA.get(this::rank);
  }

  public void Free() {
    free();
  }

  public static int[] Translate_ranks(Group group1, int[] ranks1, Group group2) {
    return MPI_JAVA.get(() -> translate(group1, ranks1, group2));
  }

  public static int Compare(Group group1, Group group2) {
    return MPI_JAVA.get(() -> compare(membersOf(group1), membersOf(group2)));
  }

  public static Group Union(Group group1, Group group2) {
    return MPI_JAVA.get(() -> concat(group1, group2));
  }

  public static Group Intersection(Group group1, Group group2) {
    return MPI_JAVA.get(() -> filter(group1, group2, true));
  }

  public static Group Difference(Group group1, Group group2) {
    return MPI_JAVA.get(() -> filter(group1, group2, false));
  }

  public Group Incl(int[] ranks) {
    return MPI_JAVA.get(() -> pick(ranks));
  }

  public Group Excl(int[] ranks) {
    return MPI_JAVA.get(() -> filter(this, pick(ranks), false));
  }

  public Group Range_incl(int[][] ranges) {
    return MPI_JAVA.get(() -> pick(expand(ranges)));
  }

  public Group Range_excl(int[][] ranges) {
    return MPI_JAVA.get(() -> filter(this, pick(expand(ranges)), false));
  }
}
