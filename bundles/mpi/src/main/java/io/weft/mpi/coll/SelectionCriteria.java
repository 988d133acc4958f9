package io.weft.mpi.coll;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Placement;
import io.weft.mpi.spi.Region;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * All that the choice of an algorithm depends on. It is the same at every rank.
 *
 * @param bytes the message size, as {@link Collective} defines it
 * @param facts the needs of offers that are met
 */
public record SelectionCriteria(
    Collective collective, long bytes, int ranks, Set<Offer.Need> facts) {
  /** Returns the needs that are met by ranks on so many hosts and sites. */
  public static Set<Offer.Need> facts(int hosts, int sites, boolean commutative) {
    Set<Offer.Need> facts = EnumSet.noneOf(Offer.Need.class);
    if (hosts > 1 || sites > 1) {
      facts.add(Offer.Need.SEVERAL_HOSTS);
    }
    if (sites > 1) {
      facts.add(Offer.Need.SEVERAL_SITES);
    }
    if (commutative) {
      facts.add(Offer.Need.COMMUTATIVE);
    }
    return facts;
  }

  static SelectionCriteria of(Call call) {
    long bytes =
        switch (call.collective()) {
          case BARRIER, GATHERV, SCATTERV, ALLTOALLV -> 0;
          case GATHER -> (call.outputs().isEmpty() ? call.input() : call.output()).length();
          case SCATTER -> (call.inputs().isEmpty() ? call.output() : call.input()).length();
          case ALLGATHER, ALLGATHERV, ALLTOALL -> mean(call.outputs());
          case REDUCE_SCATTER -> mean(call.inputs());
          case BCAST, REDUCE, ALLREDUCE, SCAN, EXSCAN -> call.input().length();
        };
    Placement placement = call.placement();
    return new SelectionCriteria(
        call.collective(),
        bytes,
        call.size(),
        facts(placement.hostCount(), placement.siteCount(), call.commutative()));
  }

  boolean fits(Offer offer) {
    return offer.collective() == collective
        && offer.minBytes() <= bytes
        && bytes <= offer.maxBytes()
        && offer.minRanks() <= ranks
        && ranks <= offer.maxRanks()
        && facts.containsAll(offer.needs());
  }

  private static long mean(List<Region> blocks) {
    return blocks.stream().mapToLong(Region::length).sum() / blocks.size();
  }
}
