package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Peer;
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
  private @Nullable List<Peer> members;

  Group(List<Peer> members) {
    this.members = members;
  }

  List<Peer> members() {
    if (members == null) {
      throw new Fault(ErrorClass.GROUP, "the group has been freed");
    }
    return members;
  }

  static List<Peer> membersOf(@Nullable Group group) {
    if (group == null) {
      throw new Fault(ErrorClass.GROUP, "the group is null");
    }
    return group.members();
  }

  static int compare(List<Peer> first, List<Peer> second) {
    if (first.equals(second)) {
      return MPI.IDENT;
    }
    return Set.copyOf(first).equals(Set.copyOf(second)) ? MPI.SIMILAR : MPI.UNEQUAL;
  }

  private static Group filter(Group group, Group other, boolean inOther) {
    Set<Peer> others = Set.copyOf(membersOf(other));
    return new Group(
        membersOf(group).stream().filter(peer -> others.contains(peer) == inOther).toList());
  }

  private Group pick(IntStream ranks) {
    Set<Peer> picked = new LinkedHashSet<>();
    ranks.forEachOrdered(
        rank -> {
          Envelope.checkRank(rank, members().size());
          if (!picked.add(members().get(rank))) {
            throw new Fault(ErrorClass.RANK, "rank " + rank + " is named twice");
          }
        });
    return new Group(List.copyOf(picked));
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

  /** Returns the number of processes. */
  public int getSize() {
    try {
      return members().size();
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Returns this process's rank, or {@link MPI#UNDEFINED} if it is no member. */
  public int getRank() {
    try {
      int rank = members().indexOf(MPI.engine().self().local().getFirst());
      return rank < 0 ? MPI.UNDEFINED : rank;
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  @Override
  public void free() {
    if (!equals(MPI.GROUP_EMPTY)) {
      members = null;
    }
  }

  /** Tells whether this is a null handle. */
  public boolean isNull() {
    return members == null;
  }

  /**
   * Returns the ranks in the second group of members of the first; {@link MPI#UNDEFINED} for those
   * that it lacks.
   */
  public static int[] translateRanks(Group group1, int[] ranks1, Group group2) {
    try {
      List<Peer> from = membersOf(group1);
      Map<Peer, Integer> to = new HashMap<>();
      membersOf(group2).forEach(peer -> to.put(peer, to.size()));
      int[] ranks = Fault.checkArray(ranks1, "ranks").clone();
      for (int i = 0; i < ranks.length; i++) {
        if (ranks[i] != MPI.PROC_NULL) {
          Envelope.checkRank(ranks[i], from.size());
          ranks[i] = to.getOrDefault(from.get(ranks[i]), MPI.UNDEFINED);
        }
      }
      return ranks;
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /**
   * Returns {@link MPI#IDENT}, {@link MPI#SIMILAR} if only the order differs, or {@link
   * MPI#UNEQUAL}.
   */
  public static int compare(Group group1, Group group2) {
    try {
      return compare(membersOf(group1), membersOf(group2));
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Returns the first group, and then the rest of the second. */
  public static Group union(Group group1, Group group2) {
    try {
      return new Group(
          Stream.concat(membersOf(group1).stream(), membersOf(group2).stream())
              .distinct()
              .toList());
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Returns the members of the first group that are in the second. */
  public static Group intersection(Group group1, Group group2) {
    try {
      return filter(group1, group2, true);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Returns the members of the first group that are not in the second. */
  public static Group difference(Group group1, Group group2) {
    try {
      return filter(group1, group2, false);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Returns these members, in this order. */
  public Group incl(int[] ranks) {
    try {
      return pick(Arrays.stream(Fault.checkArray(ranks, "ranks")));
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Returns all members but these. */
  public Group excl(int[] ranks) {
    return difference(this, incl(ranks));
  }

  /** As {@link #incl}, for triples of a first rank, a last one and a stride. */
  public Group rangeIncl(int[][] ranges) {
    try {
      return pick(expand(ranges));
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** As {@link #excl}, for such triples. */
  public Group rangeExcl(int[][] ranges) {
    return difference(this, rangeIncl(ranges));
  }

  /** The mpiJava 1.2 form of {@link #getSize}. */
  public int Size() {
    return getSize();
  }

  /** The mpiJava 1.2 form of {@link #getRank}. */
  public int Rank() {
    return getRank();
  }

  /** The mpiJava 1.2 form of {@link #free}. */
  public void Free() {
    free();
  }

  /** The mpiJava 1.2 form of {@link #translateRanks}. */
  public static int[] Translate_ranks(Group group1, int[] ranks1, Group group2) {
    return translateRanks(group1, ranks1, group2);
  }

  /** The mpiJava 1.2 form of {@link #compare(Group, Group)}. */
  public static int Compare(Group group1, Group group2) {
    return compare(group1, group2);
  }

  /** The mpiJava 1.2 form of {@link #union}. */
  public static Group Union(Group group1, Group group2) {
    return union(group1, group2);
  }

  /** The mpiJava 1.2 form of {@link #intersection}. */
  public static Group Intersection(Group group1, Group group2) {
    return intersection(group1, group2);
  }

  /** The mpiJava 1.2 form of {@link #difference}. */
  public static Group Difference(Group group1, Group group2) {
    return difference(group1, group2);
  }

  /** The mpiJava 1.2 form of {@link #incl}. */
  public Group Incl(int[] ranks) {
    return incl(ranks);
  }

  /** The mpiJava 1.2 form of {@link #excl}. */
  public Group Excl(int[] ranks) {
    return excl(ranks);
  }

  /** The mpiJava 1.2 form of {@link #rangeIncl}. */
  public Group Range_incl(int[][] ranges) {
    return rangeIncl(ranges);
  }

  /** The mpiJava 1.2 form of {@link #rangeExcl}. */
  public Group Range_excl(int[][] ranges) {
    return rangeExcl(ranges);
  }
}
