package io.weft.mpi.spi;

import java.util.Locale;

/**
 * The operations for which an {@link Algorithm} can be offered. Each says which blocks a {@link
 * Call} has, and what its message size is. That size is the same at every rank.
 */
public enum Collective {
  /** No blocks. The size is 0. */
  BARRIER,
  /** One block, which is both input and output, and whose length is the size. */
  BCAST,
  /** One input, and at the root an output for each rank. The size is that of one block. */
  GATHER,
  /** As {@link #GATHER}, but only the root knows the lengths, so the size is 0. */
  GATHERV,
  /** At the root an input for each rank, and one output. The size is that of one block. */
  SCATTER,
  /** As {@link #SCATTER}, but only the root knows the lengths, so the size is 0. */
  SCATTERV,
  /** One input, and an output for each rank. The size is that of one block. */
  ALLGATHER,
  /** As {@link #ALLGATHER} with blocks of any lengths. The size is their mean. */
  ALLGATHERV,
  /** An input and an output for each rank. The size is that of one block. */
  ALLTOALL,
  /** As {@link #ALLTOALL} with blocks of any lengths and types. The size is 0. */
  ALLTOALLV,
  /** One input, whose length is the size, and at the root one output. */
  REDUCE,
  /** One input, whose length is the size, and one output. */
  ALLREDUCE,
  /** An input for each rank, back to back, and one output. The size is the inputs' mean. */
  REDUCE_SCATTER,
  /** One input, whose length is the size, and one output. */
  SCAN,
  /** As {@link #SCAN}. Rank 0 must leave its output alone. */
  EXSCAN;

  /** Returns the name that people write. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
