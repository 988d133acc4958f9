package io.weft.mpi.coll;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Schedule;
import java.util.List;

/**
 * A rank's partners in the neighbourhood collectives. A negative rank means no partner.
 *
 * @param paired true on a Cartesian grid, where what is sent one way along an axis arrives from the
 *     other. That matters when both ways lead to one rank.
 */
public record Neighbourhood(List<Integer> sources, List<Integer> destinations, boolean paired) {
  /** Sends each input to its destination, or a single one to all. */
  void plan(Call call, Schedule schedule) {
    for (int i = 0; i < sources.size(); i++) {
      int block = paired ? i ^ 1 : i;
      if (sources.get(block) >= 0) {
        schedule.receive(sources.get(block), call.outputs().get(block));
      }
    }
    for (int i = 0; i < destinations.size(); i++) {
      if (destinations.get(i) >= 0) {
        schedule.send(destinations.get(i), call.inputs().get(call.inputs().size() == 1 ? 0 : i));
      }
    }
  }
}
