package io.weft.mpi.coll.algorithms;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Schedule;
import java.util.List;

/** {@code tree}: up and down a binomial tree, in log n rounds and with the fewest messages. */
final class Binomial extends BuiltInAlgorithm {
  Binomial() {
    super(
        "tree",
        List.of(BARRIER, GATHER, SCATTER, ALLGATHER, ALLGATHERV, ALLREDUCE, REDUCE_SCATTER),
        Offer.of(BCAST, 30),
        Offer.of(REDUCE, 30),
        Offer.of(GATHER, 40).bytes(0, KIB).ranks(17, ANY_RANKS),
        Offer.of(SCATTER, 40).bytes(0, KIB).ranks(17, ANY_RANKS),
        Offer.of(REDUCE_SCATTER, 40).bytes(0, KIB).ranks(9, ANY_RANKS));
  }

  @Override
  public void plan(Call call, Schedule schedule) {
    RankTree tree = RankTree.binomial(call.size(), Participants.of(call).ranks(), call.root());
    new TreeSteps(tree, call.rank(), schedule).plan(call);
  }
}
