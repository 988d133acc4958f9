package io.weft.mpi.coll;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Placement;
import io.weft.mpi.spi.Region;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PlannerTest {
  private static final Region IN = new Region(Region.Area.INPUT, 0, 16);
  private static final Region OUT = new Region(Region.Area.OUTPUT, 0, 16);

  private final Planner planner =
      new Planner(
          2,
          new Call(
              Collective.ALLREDUCE,
              0,
              0,
              new Placement(List.of(0, 0), List.of(0, 0)),
              List.of(IN),
              List.of(OUT),
              8,
              true));

  @Test
  void aStepWaitsOnlyForTheTransfersThatItConflictsWith() {
    planner.send(1, IN);
    planner.receive(1, OUT.slice(0, 8));
    planner.receive(1, OUT.slice(8, 8));
    planner.send(1, OUT.slice(0, 8));
    planner.combine(IN, OUT);

    assertEquals(
        "[[], [], [], [1], [2, 3], [0]]",
        Arrays.stream(planner.finish().steps())
            .map(step -> Arrays.toString(step.after()))
            .toList()
            .toString());
  }

  @Test
  void aFaultyAlgorithmIsStoppedBeforeAnythingRuns() {
    Map<String, Runnable> faults =
        Map.of(
            "no rank 2", () -> planner.send(2, IN),
            "writes to the send buffer", () -> planner.receive(1, IN),
            "past the end", () -> planner.receive(1, new Region(Region.Area.OUTPUT, 9, 8)),
            "elements of 8 bytes", () -> planner.combine(IN.slice(0, 4), OUT.slice(0, 4)),
            "does not fit", () -> planner.copy(IN, OUT.slice(0, 8)));
    faults.forEach(
        (words, fault) -> {
          String message =
              String.valueOf(assertThrows(IllegalArgumentException.class, fault::run).getMessage());
          assertTrue(message.contains(words), message);
        });
  }
}
