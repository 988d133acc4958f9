package io.weft.mpi.coll;

import static io.weft.mpi.spi.Collective.*;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.mpi.coll.algorithms.BuiltInAlgorithms;
import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Placement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every built-in algorithm, in simulation. The tests in package mpi run them over real links. */
class AlgorithmsTest {
  private final Random random = new Random(6);

  static List<String> names() {
    return BuiltInAlgorithms.all().stream().map(Algorithm::name).toList();
  }

  private static Algorithm named(String name) {
    return BuiltInAlgorithms.all().get(names().indexOf(name));
  }

  /** A letter for each rank's site, and a digit for its host. */
  private static Placement placed(String places) {
    List<String> hosts = List.of(places.split(" "));
    return Placement.of(hosts.stream().map(host -> host.substring(0, 1)).toList(), hosts);
  }

  private Placement anyPlacement(int size) {
    int sites = 1 + random.nextInt(4);
    List<String> hosts = new ArrayList<>();
    for (int rank = 0; rank < size; rank++) {
      hosts.add("abcd".charAt(random.nextInt(sites)) + "" + random.nextInt(3));
    }
    if (random.nextBoolean()) {
      Collections.sort(hosts);
    }
    return placed(String.join(" ", hosts));
  }

  private void checkIfOffered(Algorithm algorithm, CollectiveCase trial) {
    if (algorithm.offers().stream().anyMatch(SelectionCriteria.of(trial.call(0))::fits)) {
      trial.check(algorithm, random);
    }
  }

  @ParameterizedTest
  @MethodSource("names")
  void givesWhatTheStandardDefinesAndCannotDeadlock(String name) {
    for (int size : new int[] {1, 2, 3, 4, 5, 6, 7, 8, 11, 13, 16}) {
      for (Collective collective : Collective.values()) {
        for (int variant = 0; variant < 12; variant++) {
          int count = List.of(0, 1, 7).get(variant % 3);
          checkIfOffered(
              named(name),
              new CollectiveCase(
                  collective,
                  anyPlacement(size),
                  random.nextInt(size),
                  count,
                  variant < 6,
                  variant % 2 == 0));
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource("names")
  void copesWithLongMessagesAndWithManyRanks(String name) {
    for (Collective collective : List.of(BCAST, ALLREDUCE)) {
      checkIfOffered(
          named(name),
          new CollectiveCase(collective, placed("a0 a0 a1 b0 c0"), 1, 66_001, true, false));
    }
    for (Collective collective : List.of(ALLTOALL, ALLGATHERV, REDUCE)) {
      checkIfOffered(
          named(name), new CollectiveCase(collective, anyPlacement(37), 9, 1, false, false));
    }
  }

  @ParameterizedTest
  @CsvSource({"BCAST, 2", "REDUCE, 2", "GATHER, 5", "SCATTER, 5", "ALLGATHER, 18", "ALLTOALL, 52"})
  void noBlockEntersASiteTwice(Collective collective, int blocksThatMustCross) {
    Placement placement = placed("a0 b0 a1 c0 b1 a0 b0 c0 a1");
    Simulation run =
        new CollectiveCase(collective, placement, 5, 3, true, false)
            .check(named("hierarchical"), random);

    assertEquals(blocksThatMustCross * 24L, crossings(run, placement.sites()).sum());
  }

  @ParameterizedTest
  @EnumSource(
      names = {"GATHERV", "SCATTERV", "ALLTOALLV"},
      mode = EnumSource.Mode.EXCLUDE)
  void betweenTwoSitesAtMostOneMessageGoesEachWayByDefault(Collective collective) throws Exception {
    Placement placement = placed("a0 a0 a1 b0 b0 b1 b1 b2");
    CollectiveCase trial = new CollectiveCase(collective, placement, 4, 3, true, false);
    Algorithm chosen =
        new AlgorithmRegistry(List.of(), List.of())
            .localSelector()
            .choose(SelectionCriteria.of(trial.call(0)));

    boolean oneWay = Set.of(BCAST, GATHER, SCATTER, REDUCE, SCAN, EXSCAN).contains(collective);
    assertEquals(oneWay ? 1 : 2, crossings(trial.check(chosen, random), placement.sites()).count());
  }

  @Test
  void aBroadcastEntersEachHostOnce() {
    Placement placement = placed("a0 a1 a2 a0 a1 a2 a3 a3");
    Simulation run =
        new CollectiveCase(BCAST, placement, 4, 3, true, false)
            .check(named("hierarchical"), random);

    assertEquals(3, crossings(run, placement.hosts()).count());
  }

  private static java.util.stream.LongStream crossings(Simulation run, List<Integer> placeOf) {
    return run.messages.stream()
        .filter(message -> !placeOf.get(message.from()).equals(placeOf.get(message.to())))
        .mapToLong(Simulation.Message::bytes);
  }
}
