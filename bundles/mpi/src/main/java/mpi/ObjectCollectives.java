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
import io.weft.mpi.spi.Collective;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import mpi.BufferArgument.Even;
import org.jspecify.annotations.Nullable;

/**
 * Collectives on {@link MPI#OBJECT}. Each block is serialized alone, the lengths go first, and then
 * the bytes. A reduction brings all operands together and applies the function there.
 */
final class ObjectCollectives {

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

    static Serialized of(int ranks, BufferArgument blocks) {
      List<byte[]> parts =
          IntStream.range(0, ranks).mapToObj(blocks::objectsOf).map(Even::encodeObjects).toList();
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

    void decode(BufferArgument blocks) {
      for (int rank = 0; rank < lengths.length; rank++) {
        blocks.objectsOf(rank).decodeObjects(part(rank));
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

  void bcast(Even block, int root) {
    byte[] sent = rank == root ? block.encodeObjects() : new byte[0];
    int[] length = {sent.length};
    coll.run(broadcast(coll, length, 0, 1, MPI.INT, root));
    byte[] bytes = rank == root ? sent : new byte[length[0]];
    coll.run(broadcast(coll, bytes, 0, bytes.length, MPI.BYTE, root));
    if (rank != root) {
      block.decodeObjects(bytes);
    }
  }

  void gather(Even own, BufferArgument all, int root) {
    gathered(own, root).decode(all);
  }

  void scatter(BufferArgument all, Even own, int root) {
    Serialized serialized = Serialized.of(rank == root ? size : 0, all);
    int[] length = new int[1];
    coll.run(coll.scatter(SCATTER, ints(serialized.lengths), ints(length), root(root)));
    byte[] bytes = new byte[length[0]];
    coll.run(coll.scatter(SCATTERV, serialized.blocks(), whole(bytes), root(root)));
    own.decodeObjects(bytes);
  }

  void allgather(Even own, BufferArgument all) {
    shared(own).decode(all);
  }

  void alltoall(BufferArgument leaving, BufferArgument arriving) {
    Serialized out = Serialized.of(size, leaving);
    int[] lengths = new int[size];
    coll.run(coll.alltoall(ALLTOALL, ints(out.lengths), ints(lengths)));
    Serialized in = new Serialized(lengths);
    coll.run(coll.alltoall(ALLTOALLV, out.blocks(), in.blocks()));
    in.decode(arriving);
  }

  /** Carries out a reduce, an allreduce or a scan. */
  void reduce(Collective collective, int root, Even own, Even result, Op op) {
    User_function function = function(op);
    if (collective == REDUCE) {
      Serialized operands = gathered(own, root);
      if (rank == root) {
        fold(operands, size, own, function, 0, result);
      }
    } else {
      fold(shared(own), collective == SCAN ? rank + 1 : size, own, function, 0, result);
    }
  }

  void reduceScatter(
      @Nullable Object in,
      int inOffset,
      @Nullable Object out,
      int outOffset,
      int[] counts,
      Datatype type,
      Op op) {
    BlockBuffer.checkLength("counts", Fault.checkArray(counts, "counts").length, size);
    Even all = new Even(in, inOffset, Arrays.stream(counts, 0, size).sum(), type);
    Even result = new Even(out, outOffset, counts[rank], type);
    User_function function = function(op);
    fold(shared(all), size, all, function, Arrays.stream(counts, 0, rank).sum(), result);
  }

  private Serialized gathered(Even own, int root) {
    byte[] bytes = own.encodeObjects();
    int[] lengths = new int[rank == root ? size : 0];
    coll.run(coll.gather(GATHER, ints(bytes.length), ints(lengths), root(root)));
    Serialized all = new Serialized(lengths);
    coll.run(coll.gather(GATHERV, whole(bytes), all.blocks(), root(root)));
    return all;
  }

  private Serialized shared(Even own) {
    byte[] bytes = own.encodeObjects();
    int[] lengths = new int[size];
    coll.run(coll.allgather(ALLGATHER, ints(bytes.length), ints(lengths)));
    Serialized all = new Serialized(lengths);
    coll.run(coll.allgather(ALLGATHERV, whole(bytes), all.blocks()));
    return all;
  }

  /** Combines the lowest {@code ranks} operands, and stores the items from {@code first} on. */
  private static void fold(
      Serialized operands, int ranks, Even own, User_function function, int first, Even result) {
    int[] to = result.objectIndexes();
    if (to.length == 0 || !(own.buffer() instanceof Object[] model)) {
      return;
    }
    int length = Math.toIntExact(own.type().layout().end(own.count()));
    IntFunction<Object[]> operand =
        from -> {
          Object[] array = Arrays.copyOf(Arrays.copyOf(model, 0), length);
          ObjectCodec.decode(operands.part(from), array, 0, own.count(), own.type());
          return array;
        };
    Object[] total = operand.apply(ranks - 1);
    for (int from = ranks - 2; from >= 0; from--) {
      function.Call(operand.apply(from), 0, total, 0, own.count(), own.type());
    }
    int[] from = new Even(total, 0, 0, own.type()).objectsAt(first, result.count()).objectIndexes();
    for (int i = 0; i < to.length; i++) {
      ((Object[]) requireNonNull(result.buffer()))[to[i]] = total[from[i]];
    }
  }

  private static User_function function(@Nullable Op op) {
    User_function function = op == null ? null : op.mpiJavaFunction();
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
