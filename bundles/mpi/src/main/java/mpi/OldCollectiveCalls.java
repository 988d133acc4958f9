package mpi;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.coll.BlockBuffer;
import io.weft.mpi.coll.CollectiveOperation;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Supplier;
import mpi.ObjectCalls.Block;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of mpiJava 1.2. An offset counts elements of the array, and a displacement items.
 */
abstract class OldCollectiveCalls extends ScanCalls {
  OldCollectiveCalls(@Nullable Context context) {
    super(context);
  }

  /** As {@code barrier}. */
  public void Barrier() {
    barrier();
  }

  /** As {@code bcast}. */
  public void Bcast(@Nullable Object buf, int offset, int count, Datatype type, int root) {
    either(
        type,
        () -> broadcast(buf, Items.origin(buf, offset), count, type, root),
        objects -> objects.bcast(new Block(buf, offset, count, type), root));
  }

  /** As {@code gather}. */
  public void Gather(
      @Nullable Object sendbuf,
      int sendoffset,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvoffset,
      int recvcount,
      Datatype recvtype,
      int root) {
    either(
        sendtype,
        () ->
            collectives()
                .gather(
                    GATHER,
                    even(sendbuf, sendoffset, sendcount, sendtype),
                    even(recvbuf, recvoffset, recvcount, recvtype),
                    root(root)),
        objects ->
            objects.gather(
                new Block(sendbuf, sendoffset, sendcount, sendtype),
                Block.even(recvbuf, recvoffset, recvcount, recvtype),
                root));
  }

  /** As {@code gatherv}. */
  public void Gatherv(
      @Nullable Object sendbuf,
      int sendoffset,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvoffset,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype,
      int root) {
    either(
        sendtype,
        () ->
            collectives()
                .gather(
                    GATHERV,
                    even(sendbuf, sendoffset, sendcount, sendtype),
                    placed(recvbuf, recvoffset, recvcounts, rdispls, recvtype),
                    root(root)),
        objects ->
            objects.gather(
                new Block(sendbuf, sendoffset, sendcount, sendtype),
                Block.placed(recvbuf, recvoffset, recvcounts, rdispls, recvtype),
                root));
  }

  /** As {@code scatter}. */
  public void Scatter(
      @Nullable Object sendbuf,
      int sendoffset,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvoffset,
      int recvcount,
      Datatype recvtype,
      int root) {
    either(
        recvtype,
        () ->
            collectives()
                .scatter(
                    SCATTER,
                    even(sendbuf, sendoffset, sendcount, sendtype),
                    even(recvbuf, recvoffset, recvcount, recvtype),
                    root(root)),
        objects ->
            objects.scatter(
                Block.even(sendbuf, sendoffset, sendcount, sendtype),
                new Block(recvbuf, recvoffset, recvcount, recvtype),
                root));
  }

  /** As {@code scatterv}. */
  public void Scatterv(
      @Nullable Object sendbuf,
      int sendoffset,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvoffset,
      int recvcount,
      Datatype recvtype,
      int root) {
    either(
        recvtype,
        () ->
            collectives()
                .scatter(
                    SCATTERV,
                    placed(sendbuf, sendoffset, sendcounts, sdispls, sendtype),
                    even(recvbuf, recvoffset, recvcount, recvtype),
                    root(root)),
        objects ->
            objects.scatter(
                Block.placed(sendbuf, sendoffset, sendcounts, sdispls, sendtype),
                new Block(recvbuf, recvoffset, recvcount, recvtype),
                root));
  }

  /** As {@code allGather}. */
  public void Allgather(
      @Nullable Object sendbuf,
      int sendoffset,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvoffset,
      int recvcount,
      Datatype recvtype) {
    either(
        sendtype,
        () ->
            collectives()
                .allgather(
                    ALLGATHER,
                    even(sendbuf, sendoffset, sendcount, sendtype),
                    even(recvbuf, recvoffset, recvcount, recvtype)),
        objects ->
            objects.allgather(
                new Block(sendbuf, sendoffset, sendcount, sendtype),
                Block.even(recvbuf, recvoffset, recvcount, recvtype)));
  }

  /** As {@code allGatherv}. */
  public void Allgatherv(
      @Nullable Object sendbuf,
      int sendoffset,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvoffset,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype) {
    either(
        sendtype,
        () ->
            collectives()
                .allgather(
                    ALLGATHERV,
                    even(sendbuf, sendoffset, sendcount, sendtype),
                    placed(recvbuf, recvoffset, recvcounts, rdispls, recvtype)),
        objects ->
            objects.allgather(
                new Block(sendbuf, sendoffset, sendcount, sendtype),
                Block.placed(recvbuf, recvoffset, recvcounts, rdispls, recvtype)));
  }

  /** As {@code allToAll}. */
  public void Alltoall(
      @Nullable Object sendbuf,
      int sendoffset,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvoffset,
      int recvcount,
      Datatype recvtype) {
    either(
        sendtype,
        () ->
            collectives()
                .alltoall(
                    ALLTOALL,
                    even(sendbuf, sendoffset, sendcount, sendtype),
                    even(recvbuf, recvoffset, recvcount, recvtype)),
        objects ->
            objects.alltoall(
                Block.even(sendbuf, sendoffset, sendcount, sendtype),
                Block.even(recvbuf, recvoffset, recvcount, recvtype)));
  }

  /** As {@code allToAllv}. */
  public void Alltoallv(
      @Nullable Object sendbuf,
      int sendoffset,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvoffset,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype) {
    either(
        sendtype,
        () ->
            collectives()
                .alltoall(
                    ALLTOALLV,
                    placed(sendbuf, sendoffset, sendcounts, sdispls, sendtype),
                    placed(recvbuf, recvoffset, recvcounts, rdispls, recvtype)),
        objects ->
            objects.alltoall(
                Block.placed(sendbuf, sendoffset, sendcounts, sdispls, sendtype),
                Block.placed(recvbuf, recvoffset, recvcounts, rdispls, recvtype)));
  }

  /** As {@code reduce}. */
  public void Reduce(
      @Nullable Object sendbuf,
      int sendoffset,
      @Nullable Object recvbuf,
      int recvoffset,
      int count,
      Datatype type,
      Op op,
      int root) {
    either(
        type,
        () ->
            reduction(
                REDUCE,
                root,
                false,
                sendbuf,
                Items.origin(sendbuf, sendoffset),
                recvbuf,
                Items.origin(recvbuf, recvoffset),
                count,
                type,
                op),
        objects ->
            objects.reduce(
                new Block(sendbuf, sendoffset, count, type),
                new Block(recvbuf, recvoffset, count, type),
                op,
                root));
  }

  /** As {@code allReduce}. */
  public void Allreduce(
      @Nullable Object sendbuf,
      int sendoffset,
      @Nullable Object recvbuf,
      int recvoffset,
      int count,
      Datatype type,
      Op op) {
    either(
        type,
        () ->
            reduction(
                ALLREDUCE,
                0,
                false,
                sendbuf,
                Items.origin(sendbuf, sendoffset),
                recvbuf,
                Items.origin(recvbuf, recvoffset),
                count,
                type,
                op),
        objects ->
            objects.share(
                new Block(sendbuf, sendoffset, count, type),
                getSize(),
                op,
                0,
                new Block(recvbuf, recvoffset, count, type)));
  }

  /** As {@code scan}. */
  public void Scan(
      @Nullable Object sendbuf,
      int sendoffset,
      @Nullable Object recvbuf,
      int recvoffset,
      int count,
      Datatype type,
      Op op) {
    either(
        type,
        () ->
            reduction(
                SCAN,
                0,
                false,
                sendbuf,
                Items.origin(sendbuf, sendoffset),
                recvbuf,
                Items.origin(recvbuf, recvoffset),
                count,
                type,
                op),
        objects ->
            objects.share(
                new Block(sendbuf, sendoffset, count, type),
                getRank() + 1,
                op,
                0,
                new Block(recvbuf, recvoffset, count, type)));
  }

  /** As {@code reduceScatter}. */
  public void Reduce_scatter(
      @Nullable Object sendbuf,
      int sendoffset,
      @Nullable Object recvbuf,
      int recvoffset,
      int[] recvcounts,
      Datatype type,
      Op op) {
    either(
        type,
        () ->
            collectives()
                .reduceScatter(
                    uneven(sendbuf, sendoffset, recvcounts, type),
                    recvbuf,
                    Items.origin(recvbuf, recvoffset),
                    combiner(op, type)),
        objects -> {
          BlockBuffer.checkLength(
              "counts", Fault.checkArray(recvcounts, "counts").length, getSize());
          Block all =
              new Block(sendbuf, sendoffset, Arrays.stream(recvcounts, 0, getSize()).sum(), type);
          Block own = new Block(recvbuf, recvoffset, recvcounts[getRank()], type);
          objects.share(all, getSize(), op, Arrays.stream(recvcounts, 0, getRank()).sum(), own);
        });
  }

  private void either(
      Datatype type, Supplier<CollectiveOperation> onBytes, Consumer<ObjectCalls> onObjects) {
    try {
      if (Datatype.given(type).holdsObjects()) {
        onObjects.accept(new ObjectCalls(this));
      } else {
        collectives().run(onBytes.get());
      }
    } catch (Fault fault) {
      throw failed(fault);
    }
  }
}
