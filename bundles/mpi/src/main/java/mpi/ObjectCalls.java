package mpi;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.coll.BlockBuffer;
import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Collectives on {@link MPI#OBJECT}. Each block is serialized alone, the lengths go first, and then
 * the bytes. A reduction brings all operands together and applies the function there.
 */
final class ObjectCalls {
  /** Items in an array of objects. */
  record Block(@Nullable Object array, int offset, int count, Datatype type) {
    /** Returns the block of each rank, where they follow each other. */
    static IntFunction<Block> even(@Nullable Object array, int offset, int count, Datatype type) {
      return rank -> new Block(array, offset, count, type).at(rank * count, count);
    }

    static IntFunction<Block> placed(
        @Nullable Object array, int offset, int[] counts, int[] displs, Datatype type) {
      return rank -> {
        BlockBuffer.checkLength("counts", Fault.checkArray(counts, "counts").length, rank + 1);
        BlockBuffer.checkLength(
            "displacements", Fault.checkArray(displs, "displacements").length, rank + 1);
        return new Block(array, offset, 0, type).at(displs[rank], counts[rank]);
      };
    }

    Block at(int item, int items) {
      return new Block(array, Math.toIntExact(offset + item * type.layout().extent()), items, type);
    }

    byte[] encode() {
      return Serial.encode(array, offset, count, type);
    }

    void decode(byte[] bytes) {
      Serial.decode(bytes, array, offset, count, type);
    }
  }

  /** The serialized blocks of all ranks, back to back. */
  private static final class Parcel {
    final int[] lengths;
    final int[] starts;
    final byte[] bytes;

    Parcel(int[] lengths) {
      long total = Arrays.stream(lengths).asLongStream().sum();
      if (total > Buffers.MAX_PACKED_BYTES) {
        throw new Fault(
            ErrorClass.NO_MEM, "the objects take " + total + " bytes; the limit is 2 GiB");
      }
      this.lengths = lengths;
      starts = new int[lengths.length];
      Arrays.setAll(starts, i -> i == 0 ? 0 : starts[i - 1] + lengths[i - 1]);
      bytes = new byte[(int) total];
    }

    static Parcel of(int ranks, IntFunction<Block> blocks) {
      List<byte[]> parts = IntStream.range(0, ranks).mapToObj(blocks).map(Block::encode).toList();
      Parcel parcel = new Parcel(parts.stream().mapToInt(part -> part.length).toArray());
      ByteBuffer all = ByteBuffer.wrap(parcel.bytes);
      parts.forEach(all::put);
      return parcel;
    }

    byte[] part(int rank) {
      return Arrays.copyOfRange(bytes, starts[rank], starts[rank] + lengths[rank]);
    }

    void decode(IntFunction<Block> blocks) {
      for (int rank = 0; rank < lengths.length; rank++) {
        blocks.apply(rank).decode(part(rank));
      }
    }
  }

  private final Comm comm;
  private final int rank;
  private final int size;

  ObjectCalls(Comm comm) {
    this.comm = comm;
    rank = comm.getRank();
    size = comm.getSize();
  }

  void bcast(Block block, int root) {
    byte[] sent = rank == root ? block.encode() : new byte[0];
    int[] length = {sent.length};
    comm.bcast(length, 1, MPI.INT, root);
    byte[] bytes = rank == root ? sent : new byte[length[0]];
    comm.bcast(bytes, bytes.length, MPI.BYTE, root);
    if (rank != root) {
      block.decode(bytes);
    }
  }

  void gather(Block own, IntFunction<Block> all, int root) {
    gathered(own, root).decode(all);
  }

  void scatter(IntFunction<Block> all, Block own, int root) {
    Parcel parcel = Parcel.of(rank == root ? size : 0, all);
    int[] length = new int[1];
    comm.scatter(parcel.lengths, 1, MPI.INT, length, 1, MPI.INT, root);
    byte[] bytes = new byte[length[0]];
    comm.scatterv(
        parcel.bytes, parcel.lengths, parcel.starts, MPI.BYTE, bytes, bytes.length, MPI.BYTE, root);
    own.decode(bytes);
  }

  void allgather(Block own, IntFunction<Block> all) {
    shared(own).decode(all);
  }

  void alltoall(IntFunction<Block> leaving, IntFunction<Block> arriving) {
    Parcel out = Parcel.of(size, leaving);
    int[] lengths = new int[size];
    comm.allToAll(out.lengths, 1, MPI.INT, lengths, 1, MPI.INT);
    Parcel in = new Parcel(lengths);
    comm.allToAllv(
        out.bytes, out.lengths, out.starts, MPI.BYTE, in.bytes, in.lengths, in.starts, MPI.BYTE);
    in.decode(arriving);
  }

  void reduce(Block own, Block result, Op op, int root) {
    User_function function = function(op);
    Parcel operands = gathered(own, root);
    if (rank == root) {
      fold(operands, size, own, function, 0, result);
    }
  }

  /** Gives each rank some items, from {@code first} on, of the result of the lowest ranks. */
  void share(Block own, int ranks, Op op, int first, Block result) {
    User_function function = function(op);
    fold(shared(own), ranks, own, function, first, result);
  }

  private Parcel gathered(Block own, int root) {
    byte[] bytes = own.encode();
    int[] lengths = new int[rank == root ? size : 0];
    comm.gather(new int[] {bytes.length}, 1, MPI.INT, lengths, 1, MPI.INT, root);
    Parcel all = new Parcel(lengths);
    comm.gatherv(bytes, bytes.length, MPI.BYTE, all.bytes, lengths, all.starts, MPI.BYTE, root);
    return all;
  }

  private Parcel shared(Block own) {
    byte[] bytes = own.encode();
    int[] lengths = new int[size];
    comm.allGather(new int[] {bytes.length}, 1, MPI.INT, lengths, 1, MPI.INT);
    Parcel all = new Parcel(lengths);
    comm.allGatherv(bytes, bytes.length, MPI.BYTE, all.bytes, lengths, all.starts, MPI.BYTE);
    return all;
  }

  private static void fold(
      Parcel operands, int ranks, Block own, User_function function, int first, Block result) {
    int[] to = Serial.indexes(result.array, result.offset, result.count, result.type);
    if (to.length == 0 || !(own.array instanceof Object[] model)) {
      return;
    }
    int length = Math.toIntExact(own.type.layout().end(own.count));
    IntFunction<Object[]> operand =
        from -> {
          Object[] array = Arrays.copyOf(Arrays.copyOf(model, 0), length);
          Serial.decode(operands.part(from), array, 0, own.count, own.type);
          return array;
        };
    Object[] total = operand.apply(ranks - 1);
    for (int from = ranks - 2; from >= 0; from--) {
      function.Call(operand.apply(from), 0, total, 0, own.count, own.type);
    }
    Block share = new Block(total, 0, 0, own.type).at(first, result.count);
    int[] from = Serial.indexes(total, share.offset, share.count, share.type);
    for (int i = 0; i < to.length; i++) {
      ((Object[]) requireNonNull(result.array))[to[i]] = total[from[i]];
    }
  }

  private static User_function function(@Nullable Op op) {
    User_function function = op == null ? null : op.oldFunction();
    if (function == null) {
      throw new Fault(ErrorClass.OP, "only a User_function can combine objects");
    }
    return function;
  }
}
