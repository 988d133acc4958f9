package io.weft.mpi.coll.algorithms;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;

/** A scan or an exclusive scan under way at one rank. */
final class PartialScan {
  private final Schedule schedule;
  private final Region output;
  private final Region inclusive;
  private final Region incoming;
  private final boolean exclusive;
  private boolean empty = true;

  PartialScan(Call call, Schedule schedule) {
    this.schedule = schedule;
    output = call.output();
    exclusive = call.collective() == Collective.EXSCAN;
    inclusive = exclusive ? schedule.scratch(output.length()) : output;
    incoming = schedule.scratch(output.length());
    schedule.copy(call.input(), inclusive);
  }

  /** Sends the combination of the operands so far, this rank's included. */
  void send(int rank) {
    schedule.send(rank, inclusive);
  }

  /** Receives the combination of the operands that stand just before those so far. */
  Region receive(int rank) {
    schedule.receive(rank, incoming);
    schedule.combine(incoming, inclusive);
    if (exclusive && empty) {
      schedule.copy(incoming, output);
    } else if (exclusive) {
      schedule.combine(incoming, output);
    }
    empty = false;
    return incoming;
  }
}
