package io.weft.mpi.spi;

import java.util.List;

/**
 * One rank's part in a collective operation, on packed bytes.
 *
 * <p>When the caller works in place, an input may be the very same region as the output that it
 * would be copied to. Blocks overlap in no other way that matters to an algorithm.
 *
 * @param root 0 if the operation has none
 * @param inputs the blocks that {@link Collective} describes
 * @param unit the bytes of one element of a reduction, which must not be cut; at least 1
 * @param commutative false if operands must be combined in the order of their ranks
 */
public record Call(
    Collective collective,
    int rank,
    int root,
    Placement placement,
    List<Region> inputs,
    List<Region> outputs,
    long unit,
    boolean commutative) {
  /** Copies the lists. */
  public Call {
    inputs = List.copyOf(inputs);
    outputs = List.copyOf(outputs);
  }

  /** Returns the number of ranks. */
  public int size() {
    return placement.size();
  }

  /** Returns the only input. */
  public Region input() {
    return inputs.getFirst();
  }

  /** Returns the only output. */
  public Region output() {
    return outputs.getFirst();
  }
}
