package io.weft.mpi.coll.algorithms;

import io.weft.mpi.spi.Call;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The ranks that take part in one phase of an algorithm.
 *
 * @param me the index of the calling rank among them
 */
record Participants(List<Integer> ranks, int me) {
  static Participants of(Call call) {
    return new Participants(IntStream.range(0, call.size()).boxed().toList(), call.rank());
  }

  static Participants of(List<Integer> ranks, Call call) {
    return new Participants(ranks, ranks.indexOf(call.rank()));
  }

  int size() {
    return ranks.size();
  }

  /** Returns the index that is {@code distance} after the caller's, round the end if need be. */
  int index(int distance) {
    return Math.floorMod(me + distance, size());
  }

  int rank(int distance) {
    return ranks.get(index(distance));
  }
}
