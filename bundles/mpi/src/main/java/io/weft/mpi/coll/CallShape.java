package io.weft.mpi.coll;

import io.weft.mpi.data.TypeMap;
import io.weft.mpi.spi.Collective;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a plan depends on: a call without its buffers.
 *
 * @param shared the block that serves as both input and output, or {@link #APART}. Then there are
 *     no inputs or no outputs of their own.
 * @param neighbours the rank of each block, or null if block i belongs to rank i
 */
record CallShape(
    Collective collective,
    int root,
    List<TypeMap.Block> inputs,
    List<TypeMap.Block> outputs,
    int shared,
    long unit,
    boolean commutative,
    @Nullable Neighbourhood neighbours) {
  static final int APART = -1;
}
