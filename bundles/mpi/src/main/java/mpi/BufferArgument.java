package mpi;

import io.weft.mpi.coll.BlockBuffer;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;
import org.jspecify.annotations.Nullable;

/** A buffer of a collective call, as the program described it. It is checked when it is used. */
sealed interface BufferArgument extends BlockBuffer.Spec {
  /** Returns one rank's block of an array of objects. */
  Even objectsOf(int rank);

  /** Blocks of {@code count} items that follow each other, or one such block. */
  record Even(@Nullable Object buffer, int offset, int count, Datatype type)
      implements BufferArgument {
    @Override
    public BlockBuffer forRanks(int ranks) {
      return BlockBuffer.even(buffer, origin(), count, Datatype.mapOf(type), ranks);
    }

    @Override
    public Even objectsOf(int rank) {
      return objectsAt(rank * count, count);
    }

    long origin() {
      return ItemRange.origin(buffer, offset);
    }

    Even objectsAt(int item, int items) {
      return new Even(buffer, Math.toIntExact(offset + item * type.layout().extent()), items, type);
    }

    int[] objectIndexes() {
      return ObjectCodec.indexes(buffer, offset, count, type);
    }

    byte[] encodeObjects() {
      return ObjectCodec.encode(buffer, offset, count, type);
    }

    void decodeObjects(byte[] bytes) {
      ObjectCodec.decode(bytes, buffer, offset, count, type);
    }
  }

  /** Blocks with a count each, and a displacement in extents of the type. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  record Placed(@Nullable Object buffer, int offset, int[] counts, int[] displs, Datatype type)
      implements BufferArgument {
    @Override
    public BlockBuffer forRanks(int ranks) {
      TypeMap map = Datatype.mapOf(type);
      long origin = ItemRange.origin(buffer, offset);
      return BlockBuffer.placed(buffer, origin, counts, displs, map.extent(), _ -> map, ranks);
    }

    @Override
    public Even objectsOf(int rank) {
      BlockBuffer.checkLength("counts", Fault.checkArray(counts, "counts").length, rank + 1);
      BlockBuffer.checkLength(
          "displacements", Fault.checkArray(displs, "displacements").length, rank + 1);
      return new Even(buffer, offset, 0, type).objectsAt(displs[rank], counts[rank]);
    }
  }
}
