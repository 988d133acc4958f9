package io.weft.mpi.coll;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The send or receive buffer of a collective operation, as blocks of items.
 *
 * @param origin the byte of the buffer from which the blocks' displacements count
 */
public record BlockBuffer(@Nullable Object buffer, long origin, List<TypeMap.Block> blocks) {
  static final BlockBuffer NONE = new BlockBuffer(null, 0, List.of());

  /**
   * Describes a buffer argument. It is not called at a rank where the standard ignores that one.
   */
  public interface Spec {
    /** Returns one block for each of so many ranks. */
    BlockBuffer forRanks(int ranks);
  }

  /** Returns blocks of one size that follow each other. */
  public static BlockBuffer even(
      @Nullable Object buffer, long origin, int count, TypeMap type, int ranks) {
    return of(
        buffer, origin, ranks, i -> new TypeMap.Block(type.extent() * count * i, count, type));
  }

  /** Returns blocks that follow each other. */
  public static BlockBuffer uneven(
      @Nullable Object buffer, long origin, int[] counts, TypeMap type, int ranks) {
    checkLength("counts", counts == null ? 0 : counts.length, ranks);
    long[] starts = new long[ranks];
    for (int i = 1; i < ranks; i++) {
      starts[i] = starts[i - 1] + counts[i - 1] * type.extent();
    }
    return of(buffer, origin, ranks, i -> new TypeMap.Block(starts[i], counts[i], type));
  }

  /** Returns blocks whose displacements are in units of {@code step} bytes. */
  public static BlockBuffer placed(
      @Nullable Object buffer,
      long origin,
      int[] counts,
      int[] displacements,
      long step,
      IntFunction<TypeMap> types,
      int ranks) {
    checkLength("counts", counts == null ? 0 : counts.length, ranks);
    checkLength("displacements", displacements == null ? 0 : displacements.length, ranks);
    return of(
        buffer,
        origin,
        ranks,
        i -> new TypeMap.Block(displacements[i] * step, counts[i], types.apply(i)));
  }

  /** Refuses an array that lacks an entry for some rank. */
  public static void checkLength(String what, int length, int ranks) {
    if (length < ranks) {
      throw new Fault(
          ErrorClass.ARG,
          "the array of %s has %s entries for %s ranks".formatted(what, length, ranks));
    }
  }

  private static BlockBuffer of(
      @Nullable Object buffer, long origin, int ranks, IntFunction<TypeMap.Block> blockOf) {
    TypeMap.Block[] blocks = new TypeMap.Block[ranks];
    for (int i = 0; i < ranks; i++) {
      blocks[i] = blockOf.apply(i);
      Buffers.checkCount(blocks[i].count());
    }
    return new BlockBuffer(buffer, origin, List.of(blocks));
  }
}
