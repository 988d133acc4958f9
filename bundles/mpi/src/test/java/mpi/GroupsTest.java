package mpi;

import static mpi.Expect.fails;
import static mpi.MPI.COMM_SELF;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.PROC_NULL;
import static mpi.MPI.UNDEFINED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GroupsTest {
  private static void has(Group group, int... worldRanks) {
    int[] all = IntStream.range(0, group.getSize()).toArray();
    assertArrayEquals(worldRanks, Group.translateRanks(group, all, COMM_WORLD.getGroup()));
    int place = Arrays.stream(worldRanks).boxed().toList().indexOf(COMM_WORLD.getRank());
    assertEquals(place < 0 ? UNDEFINED : place, group.getRank());
    assertEquals(List.of(worldRanks.length, group.getRank()), List.of(group.Size(), group.Rank()));
  }

  @Test
  void subsetsKeepTheOrderThatTheStandardGives() throws Exception {
    Ranks.run(
        5,
        _ -> {
          Group world = COMM_WORLD.Group();
          int[][] ranges = {{4, 0, -3}, {2, 3, 5}};
          has(world.incl(new int[] {3, 0}), 3, 0);
          has(world.Incl(new int[] {3, 0}), 3, 0);
          has(world.excl(new int[] {3, 0}), 1, 2, 4);
          has(world.Excl(new int[] {3, 0}), 1, 2, 4);
          has(world.rangeIncl(ranges), 4, 1, 2);
          has(world.Range_incl(ranges), 4, 1, 2);
          has(world.rangeExcl(ranges), 0, 3);
          has(world.Range_excl(ranges), 0, 3);
          has(MPI.GROUP_EMPTY);

          Group left = world.incl(new int[] {4, 1, 2});
          Group right = world.incl(new int[] {0, 2, 4});
          has(Group.union(left, right), 4, 1, 2, 0);
          has(Group.Union(right, left), 0, 2, 4, 1);
          has(Group.intersection(left, right), 4, 2);
          has(Group.Intersection(right, left), 2, 4);
          has(Group.difference(left, right), 1);
          has(Group.Difference(right, left), 0);
          assertArrayEquals(
              new int[] {2, UNDEFINED, PROC_NULL},
              Group.Translate_ranks(left, new int[] {0, 1, PROC_NULL}, right));
        });
  }

  @Test
  void groupsCompareByMembersAndOrder() throws Exception {
    Ranks.run(
        3,
        _ -> {
          Group world = COMM_WORLD.getGroup();
          assertEquals(MPI.IDENT, Group.compare(world, world.excl(new int[0])));
          assertEquals(MPI.IDENT, Group.compare(MPI.GROUP_EMPTY, Group.difference(world, world)));
          assertEquals(MPI.SIMILAR, Group.Compare(world, world.incl(new int[] {1, 0, 2})));
          assertEquals(MPI.UNEQUAL, Group.compare(world, COMM_SELF.getGroup()));
        });
  }

  @Test
  void badRanksAndFreedGroupsAreErrors() throws Exception {
    Ranks.run(
        3,
        _ -> {
          Group world = COMM_WORLD.getGroup();
          fails(MPI.ERR_RANK, () -> world.incl(new int[] {3}));
          fails(MPI.ERR_RANK, () -> world.excl(new int[] {1, 1}));
          fails(MPI.ERR_RANK, () -> world.rangeIncl(new int[][] {{0, 2, 0}}));
          fails(MPI.ERR_RANK, () -> world.rangeIncl(new int[][] {{0, Integer.MAX_VALUE, 1}}));
          assertFalse(world.isNull());
          world.Free();
          assertTrue(world.isNull());
          fails(MPI.ERR_GROUP, world::getSize);
          assertEquals(3, COMM_WORLD.getGroup().getSize());
        });
  }
}
