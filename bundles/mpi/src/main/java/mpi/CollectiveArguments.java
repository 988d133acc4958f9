package mpi;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.coll.BlockBuffer;
import io.weft.mpi.coll.BlockBuffer.Spec;
import io.weft.mpi.coll.CollectiveOperation;
import io.weft.mpi.coll.Collectives;
import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Combiner;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;
import io.weft.mpi.spi.Collective;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.util.Arrays;
import mpi.BufferArgument.Even;
import mpi.BufferArgument.Placed;
import org.jspecify.annotations.Nullable;

/** Translates the arguments of both bindings' collective calls for {@link Collectives}. */
final class CollectiveArguments {
  static final Spec NOT_FOR_ROOT = refused("this form of the call is not for the root");

  private CollectiveArguments() {}

  /** A call whose arguments are checked when it is prepared. */
  interface CollectiveCall {
    CollectiveOperation prepare(Collectives coll);
  }

  static int root(int root) {
    if (root >= 0) {
      return root;
    }
    return root == MPI.ROOT
        ? Collectives.LOCAL_ROOT
        : root == MPI.PROC_NULL ? Collectives.NOT_INVOLVED : Integer.MIN_VALUE;
  }

  static Combiner combiner(@Nullable Op op, Datatype type) {
    if (op == null) {
      throw new Fault(ErrorClass.OP, "the operation is null");
    }
    return op.combiner(Datatype.given(type));
  }

  static Spec even(@Nullable Object buf, int count, Datatype type) {
    return new Even(buf, 0, count, type);
  }

  static Spec uneven(@Nullable Object buf, int offset, int[] counts, Datatype type) {
    return ranks ->
        BlockBuffer.uneven(buf, ItemRange.origin(buf, offset), counts, Datatype.mapOf(type), ranks);
  }

  static Spec placed(@Nullable Object buf, int[] counts, int[] displs, Datatype type) {
    return new Placed(buf, 0, counts, displs, type);
  }

  static Spec mixed(@Nullable Buffer buf, int[] counts, int[] displs, Datatype[] types) {
    return ranks -> {
      BlockBuffer.checkLength("datatypes", types == null ? 0 : types.length, ranks);
      return BlockBuffer.placed(buf, 0, counts, displs, 1, i -> Datatype.mapOf(types[i]), ranks);
    };
  }

  /** Returns the displacements of blocks that follow each other. */
  static int[] starts(int[] counts) {
    int[] starts = new int[counts.length];
    Arrays.setAll(starts, i -> i == 0 ? 0 : starts[i - 1] + counts[i - 1]);
    return starts;
  }

  // Each of the next four is the operation's "v" form unless all its blocks have one count.

  static CollectiveCall gatherOf(@Nullable Spec own, Spec all, int root) {
    return coll -> coll.gather(all instanceof Even ? GATHER : GATHERV, own, all, root(root));
  }

  static CollectiveCall scatterOf(Spec all, @Nullable Spec own, int root) {
    return coll -> coll.scatter(all instanceof Even ? SCATTER : SCATTERV, all, own, root(root));
  }

  static CollectiveCall allgatherOf(@Nullable Spec own, Spec all) {
    return coll -> coll.allgather(all instanceof Even ? ALLGATHER : ALLGATHERV, own, all);
  }

  static CollectiveCall alltoallOf(Spec in, Spec out) {
    return coll -> coll.alltoall(in instanceof Even ? ALLTOALL : ALLTOALLV, in, out);
  }

  static CollectiveCall neighbourAllgatherOf(Comm comm, Spec in, Spec out) {
    return coll -> coll.amongNeighbours(ALLGATHER, comm.neighbourhood(), in, out);
  }

  static CollectiveCall neighbourAlltoallOf(Comm comm, Spec in, Spec out) {
    return coll -> coll.amongNeighbours(ALLTOALL, comm.neighbourhood(), in, out);
  }

  static CollectiveCall reduceScatterOf(
      Spec in, @Nullable Object out, int offset, Datatype type, Op op) {
    return coll -> coll.reduceScatter(in, out, ItemRange.origin(out, offset), combiner(op, type));
  }

  static CollectiveOperation barrierOf(Collectives coll) {
    return coll.uniform(BARRIER, 0, false, null, 0, null, 0, 0, TypeMap.LOWER, null);
  }

  static CollectiveOperation broadcast(
      Collectives coll, @Nullable Object buf, int offset, int count, Datatype type, int root) {
    long origin = ItemRange.origin(buf, offset);
    return coll.uniform(
        BCAST, root(root), false, buf, origin, buf, origin, count, Datatype.mapOf(type), null);
  }

  static CollectiveOperation reduction(
      Collectives coll,
      Collective collective,
      int root,
      boolean inPlace,
      @Nullable Object in,
      @Nullable Object out,
      int count,
      Datatype type,
      Op op) {
    TypeMap map = Datatype.mapOf(type);
    return coll.uniform(
        collective, root(root), inPlace, in, 0, out, 0, count, map, combiner(op, type));
  }

  static CollectiveOperation reduction(
      Collectives coll, Collective collective, int root, Even in, Even out, Op op) {
    return coll.uniform(
        collective,
        root(root),
        false,
        in.buffer(),
        in.origin(),
        out.buffer(),
        out.origin(),
        in.count(),
        Datatype.mapOf(in.type()),
        combiner(op, in.type()));
  }

  /** Rank 0 gets no result, so it needs no buffer for one. */
  static CollectiveOperation exclusiveScan(
      Comm comm, @Nullable Object in, @Nullable Object out, int count, Datatype type, Op op) {
    boolean inPlace = out == null && comm.rank() == 0;
    return reduction(
        comm.collectives(), EXSCAN, 0, inPlace, in, inPlace ? in : out, count, type, op);
  }

  static CollectiveCall inPlaceGathervOf(Spec all, int root) {
    return coll -> coll.gather(GATHERV, onlyAt(coll, root), all, root(root));
  }

  static CollectiveCall inPlaceScattervOf(Spec all, int root) {
    return coll -> coll.scatter(SCATTERV, all, onlyAt(coll, root), root(root));
  }

  private static @Nullable Spec onlyAt(Collectives coll, int root) {
    return coll.isRoot(root(root)) ? null : refused("this form of the call is only for the root");
  }

  private static Spec refused(String why) {
    return _ -> {
      throw new Fault(ErrorClass.ARG, why);
    };
  }

  static void reduceLocal(
      @Nullable Object inBuf, @Nullable Object inOutBuf, int count, Datatype type, Op op) {
    TypeMap map = Datatype.mapOf(type);
    Combiner combiner = combiner(op, type);
    long bytes = Buffers.check(inBuf, 0, count, map);
    Buffers.checkWritable(inOutBuf, 0, count, map);
    MemorySegment both = Buffers.allocate(2 * bytes);
    Buffers.pack(inBuf, 0, count, map, both, 0);
    Buffers.pack(inOutBuf, 0, count, map, both, bytes);
    if (bytes > 0) {
      combiner.combine(both, 0, both, bytes, bytes);
    }
    Buffers.unpack(both, bytes, bytes, inOutBuf, 0, map);
  }
}
