package mpi;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.coll.CollectiveOperation;
import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Combiner;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;
import io.weft.mpi.engine.Context;
import io.weft.mpi.spi.Collective;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** A communicator's reductions. */
abstract class ReductionCalls extends NeighbourCalls {
  ReductionCalls(@Nullable Context context) {
    super(context);
  }

  /** Combines the items of all ranks, one by one, into the root's {@code recvbuf}. */
  public void reduce(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op, int root)
      throws MPIException {
    try {
      collectives().run(reduction(REDUCE, root, false, sendbuf, 0, recvbuf, 0, count, type, op));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Starts the same without waiting. */
  public Request iReduce(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op, int root)
      throws MPIException {
    return start(() -> reduction(REDUCE, root, false, sendbuf, 0, recvbuf, 0, count, type, op));
  }

  /** Reduces in place: the result replaces the root's items. */
  public void reduce(@Nullable Object buf, int count, Datatype type, Op op, int root)
      throws MPIException {
    try {
      collectives().run(reduction(REDUCE, root, true, buf, 0, buf, 0, count, type, op));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Starts the same without waiting. */
  public Request iReduce(@Nullable Buffer buf, int count, Datatype type, Op op, int root)
      throws MPIException {
    return start(() -> reduction(REDUCE, root, true, buf, 0, buf, 0, count, type, op));
  }

  /** Combines the items of all ranks, one by one, into every rank's {@code recvbuf}. */
  public void allReduce(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    try {
      collectives().run(reduction(ALLREDUCE, 0, false, sendbuf, 0, recvbuf, 0, count, type, op));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Starts the same without waiting. */
  public Request iAllReduce(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    return start(() -> reduction(ALLREDUCE, 0, false, sendbuf, 0, recvbuf, 0, count, type, op));
  }

  /** The same in place: the result replaces each rank's items. */
  public void allReduce(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
    try {
      collectives().run(reduction(ALLREDUCE, 0, true, buf, 0, buf, 0, count, type, op));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Starts the same without waiting. */
  public Request iAllReduce(@Nullable Buffer buf, int count, Datatype type, Op op)
      throws MPIException {
    return start(() -> reduction(ALLREDUCE, 0, true, buf, 0, buf, 0, count, type, op));
  }

  /** Combines the items of all ranks, and gives each rank its count of the result. */
  public void reduceScatter(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int[] recvcounts, Datatype type, Op op)
      throws MPIException {
    run(
        () ->
            collectives()
                .reduceScatter(
                    uneven(sendbuf, 0, recvcounts, type), recvbuf, 0, combiner(op, type)));
  }

  /** Starts the same without waiting. */
  public Request iReduceScatter(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int[] recvcounts, Datatype type, Op op)
      throws MPIException {
    return start(
        () ->
            collectives()
                .reduceScatter(
                    uneven(sendbuf, 0, recvcounts, type), recvbuf, 0, combiner(op, type)));
  }

  /** The same in place: a rank's share goes to the start of {@code buf}. */
  public void reduceScatter(@Nullable Object buf, int[] counts, Datatype type, Op op)
      throws MPIException {
    run(
        () ->
            collectives().reduceScatter(uneven(buf, 0, counts, type), buf, 0, combiner(op, type)));
  }

  /** Starts the same without waiting. */
  public Request iReduceScatter(@Nullable Buffer buf, int[] counts, Datatype type, Op op)
      throws MPIException {
    return start(
        () ->
            collectives().reduceScatter(uneven(buf, 0, counts, type), buf, 0, combiner(op, type)));
  }

  /** A {@code reduceScatter} with the same count for every rank. */
  public void reduceScatterBlock(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int recvcount, Datatype type, Op op)
      throws MPIException {
    run(
        () ->
            collectives()
                .reduceScatter(even(sendbuf, 0, recvcount, type), recvbuf, 0, combiner(op, type)));
  }

  /** Starts the same without waiting. */
  public Request iReduceScatterBlock(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int recvcount, Datatype type, Op op)
      throws MPIException {
    return start(
        () ->
            collectives()
                .reduceScatter(even(sendbuf, 0, recvcount, type), recvbuf, 0, combiner(op, type)));
  }

  /** The same in place: a rank's share goes to the start of {@code buf}. */
  public void reduceScatterBlock(@Nullable Object buf, int count, Datatype type, Op op)
      throws MPIException {
    run(() -> collectives().reduceScatter(even(buf, 0, count, type), buf, 0, combiner(op, type)));
  }

  /** Starts the same without waiting. */
  public Request iReduceScatterBlock(@Nullable Buffer buf, int count, Datatype type, Op op)
      throws MPIException {
    return start(
        () -> collectives().reduceScatter(even(buf, 0, count, type), buf, 0, combiner(op, type)));
  }

  /** Sets each item of {@code inOutBuf} to {@code in op inOut}, with no other rank. */
  public static void reduceLocal(
      @Nullable Object inBuf, @Nullable Object inOutBuf, int count, Datatype type, Op op)
      throws MPIException {
    try {
      TypeMap map = map(type);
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
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  final CollectiveOperation reduction(
      Collective collective,
      int root,
      boolean inPlace,
      @Nullable Object in,
      long inOrigin,
      @Nullable Object out,
      long outOrigin,
      int count,
      Datatype type,
      Op op) {
    return collectives()
        .simple(
            collective,
            root(root),
            inPlace,
            in,
            inOrigin,
            out,
            outOrigin,
            count,
            map(type),
            combiner(op, type));
  }
}
