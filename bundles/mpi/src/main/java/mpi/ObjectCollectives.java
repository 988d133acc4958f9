package mpi;

import static io.weft.mpi.spi.Collective.*;
import static java.util.Objects.requireNonNull;
import static mpi.CollectiveArguments.broadcast;
import static mpi.CollectiveArguments.even;
import static mpi.CollectiveArguments.root;

import io.weft.mpi.coll.BlockBuffer;
import io.weft.mpi.coll.Collectives;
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
final class ObjectCollectives {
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
      return ObjectCodec.encode(array, offset, count, type);
    }

    void decode(byte[] bytes) {
      ObjectCodec.decode(bytes, array, offset, count, type);
    }
  }

  /** The serialized blocks of all ranks, back to back. */
  private static final class Serialized {
    final int[] lengths;
    final int[] starts;
    final byte[] bytes;

    Serialized(int[] lengths) {
      long total = Arrays.stream(lengths).asLongStream().sum();
      if (total > Buffers.MAX_PACKED_BYTES) {
        throw new Fault(
            ErrorClass.NO_MEM, "the objects take " + total + " bytes; the limit is 2 GiB");
      }
      this.lengths = lengths;
      starts = CollectiveArguments.starts(lengths);
      bytes = new byte[(int) total];
    }

    static Serialized of(int ranks, IntFunction<Block> blocks) {
      List<byte[]> parts = IntStream.range(0, ranks).mapToObj(blocks).map(Block::encode).toList();
      Serialized serialized =
          new Serialized(parts.stream().mapToInt(part -> part.length).toArray());
      ByteBuffer all = ByteBuffer.wrap(serialized.bytes);
      parts.forEach(all::put);
      return serialized;
    }

    BlockBuffer.Spec blocks() {
      return CollectiveArguments.placed(bytes, lengths, starts, MPI.BYTE);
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

  private final Collectives coll;
  private final int rank;
  private final int size;

  ObjectCollectives(Comm comm) {
    coll = comm.collectives();
    rank = comm.rank();
    size = comm.size();
  }

  void bcast(Block block, int root) {
    byte[] sent = rank == root ? block.encode() : new byte[0];
    int[] length = {sent.length};
    coll.run(broadcast(coll, length, 0, 1, MPI.INT, root));
    byte[] bytes = rank == root ? sent : new byte[length[0]];
    coll.run(broadcast(coll, bytes, 0, bytes.length, MPI.BYTE, root));
    if (rank != root) {
      block.decode(bytes);
    }
  }

  void gather(Block own, IntFunction<Block> all, int root) {
    gathered(own, root).decode(all);
  }

  void scatter(IntFunction<Block> all, Block own, int root) {
    Serialized serialized = Serialized.of(rank == root ? size : 0, all);
    int[] length = new int[1];
    coll.run(coll.scatter(SCATTER, ints(serialized.lengths), ints(length), root(root)));
    byte[] bytes = new byte[length[0]];
    coll.run(coll.scatter(SCATTERV, serialized.blocks(), whole(bytes), root(root)));
    own.decode(bytes);
  }

  void allgather(Block own, IntFunction<Block> all) {
    shared(own).decode(all);
  }

  void alltoall(IntFunction<Block> leaving, IntFunction<Block> arriving) {
    Serialized out = Serialized.of(size, leaving);
    int[] lengths = new int[size];
    coll.run(coll.alltoall(ALLTOALL, ints(out.lengths), ints(lengths)));
    Serialized in = new Serialized(lengths);
    coll.run(coll.alltoall(ALLTOALLV, out.blocks(), in.blocks()));
    in.decode(arriving);
  }

  void reduce(Block own, Block result, Op op, int root) {
    User_function function = function(op);
    Serialized operands = gathered(own, root);
    if (rank == root) {
      fold(operands, size, own, function, 0, result);
    }
  }

  /** Gives each rank some items, from {@code first} on, of the result of the lowest ranks. */
  void share(Block own, int ranks, Op op, int first, Block result) {
    User_function function = function(op);
    fold(shared(own), ranks, own, function, first, result);
  }

  private Serialized gathered(Block own, int root) {
    byte[] bytes = own.encode();
    int[] lengths = new int[rank == root ? size : 0];
    coll.run(coll.gather(GATHER, ints(bytes.length), ints(lengths), root(root)));
    Serialized all = new Serialized(lengths);
    coll.run(coll.gather(GATHERV, whole(bytes), all.blocks(), root(root)));
    return all;
  }

  private Serialized shared(Block own) {
    byte[] bytes = own.encode();
    int[] lengths = new int[size];
    coll.run(coll.allgather(ALLGATHER, ints(bytes.length), ints(lengths)));
    Serialized all = new Serialized(lengths);
    coll.run(coll.allgather(ALLGATHERV, whole(bytes), all.blocks()));
    return all;
  }

  private static void fold(
      Serialized operands, int ranks, Block own, User_function function, int first, Block result) {
    int[] to = ObjectCodec.indexes(result.array, result.offset, result.count, result.type);
    if (to.length == 0 || !(own.array instanceof Object[] model)) {
      return;
    }
    int length = Math.toIntExact(own.type.layout().end(own.count));
    IntFunction<Object[]> operand =
        from -> {
          Object[] array = Arrays.copyOf(Arrays.copyOf(model, 0), length);
          ObjectCodec.decode(operands.part(from), array, 0, own.count, own.type);
          return array;
        };
    Object[] total = operand.apply(ranks - 1);
    for (int from = ranks - 2; from >= 0; from--) {
      function.Call(operand.apply(from), 0, total, 0, own.count, own.type);
    }
    Block share = new Block(total, 0, 0, own.type).at(first, result.count);
    int[] from = ObjectCodec.indexes(total, share.offset, share.count, share.type);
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

  /** Describes one int for each rank. */
  private static BlockBuffer.Spec ints(int... values) {
    return even(values, 1, MPI.INT);
  }

  private static BlockBuffer.Spec whole(byte[] bytes) {
    return even(bytes, bytes.length, MPI.BYTE);
  }
}
