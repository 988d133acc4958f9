package mpi;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.coll.BlockBuffer;
import io.weft.mpi.engine.Context;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** A communicator's calls in which every rank sends to all. */
abstract class ExchangeCalls extends RootedCalls {
  ExchangeCalls(@Nullable Context context) {
    super(context);
  }

  /** Brings each rank's items to every rank, in the order of the ranks. */
  public void allGather(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            collectives()
                .allgather(
                    ALLGATHER,
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype)));
  }

  /** Starts the same without waiting. */
  public Request iAllGather(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    return start(
        () ->
            collectives()
                .allgather(
                    ALLGATHER,
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype)));
  }

  /** The same in place: each rank's own items are already where they belong in {@code buf}. */
  public void allGather(@Nullable Object buf, int count, Datatype type) throws MPIException {
    run(() -> collectives().allgather(ALLGATHER, null, even(buf, 0, count, type)));
  }

  /** Starts the same without waiting. */
  public Request iAllGather(@Nullable Buffer buf, int count, Datatype type) throws MPIException {
    return start(() -> collectives().allgather(ALLGATHER, null, even(buf, 0, count, type)));
  }

  /** Brings a count from each rank to every rank, at displacements in extents. */
  public void allGatherv(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            collectives()
                .allgather(
                    ALLGATHERV,
                    even(sendbuf, 0, sendcount, sendtype),
                    placed(recvbuf, 0, recvcounts, displs, recvtype)));
  }

  /** Starts the same without waiting. */
  public Request iAllGatherv(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype)
      throws MPIException {
    return start(
        () ->
            collectives()
                .allgather(
                    ALLGATHERV,
                    even(sendbuf, 0, sendcount, sendtype),
                    placed(recvbuf, 0, recvcounts, displs, recvtype)));
  }

  /** The same in place: each rank's own items are already where they belong. */
  public void allGatherv(
      @Nullable Object recvbuf, int[] recvcounts, int[] displs, Datatype recvtype)
      throws MPIException {
    run(
        () ->
            collectives()
                .allgather(ALLGATHERV, null, placed(recvbuf, 0, recvcounts, displs, recvtype)));
  }

  /** Starts the same without waiting. */
  public Request iAllGatherv(
      @Nullable Buffer recvbuf, int[] recvcounts, int[] displs, Datatype recvtype)
      throws MPIException {
    return start(
        () ->
            collectives()
                .allgather(ALLGATHERV, null, placed(recvbuf, 0, recvcounts, displs, recvtype)));
  }

  /** Sends block j of rank i to rank j, where it becomes block i. */
  public void allToAll(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            collectives()
                .alltoall(
                    ALLTOALL,
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype)));
  }

  /** Starts the same without waiting. */
  public Request iAllToAll(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype)
      throws MPIException {
    return start(
        () ->
            collectives()
                .alltoall(
                    ALLTOALL,
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype)));
  }

  /** An {@code allToAll} with a count for each block, and a displacement in extents. */
  public void allToAllv(
      @Nullable Object sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype)
      throws MPIException {
    run(
        () ->
            collectives()
                .alltoall(
                    ALLTOALLV,
                    placed(sendbuf, 0, sendcounts, sdispls, sendtype),
                    placed(recvbuf, 0, recvcounts, rdispls, recvtype)));
  }

  /** Starts the same without waiting. */
  public Request iAllToAllv(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype recvtype)
      throws MPIException {
    return start(
        () ->
            collectives()
                .alltoall(
                    ALLTOALLV,
                    placed(sendbuf, 0, sendcounts, sdispls, sendtype),
                    placed(recvbuf, 0, recvcounts, rdispls, recvtype)));
  }

  /** An {@code allToAll} with a count and a type for each block, and a displacement in bytes. */
  public void allToAllw(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype[] sendtypes,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype[] recvtypes)
      throws MPIException {
    run(
        () ->
            collectives()
                .alltoall(
                    ALLTOALLV,
                    mixed(sendbuf, sendcounts, sdispls, sendtypes),
                    mixed(recvbuf, recvcounts, rdispls, recvtypes)));
  }

  /** Starts the same without waiting. */
  public Request iAllToAllw(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] sdispls,
      Datatype[] sendtypes,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] rdispls,
      Datatype[] recvtypes)
      throws MPIException {
    return start(
        () ->
            collectives()
                .alltoall(
                    ALLTOALLV,
                    mixed(sendbuf, sendcounts, sdispls, sendtypes),
                    mixed(recvbuf, recvcounts, rdispls, recvtypes)));
  }

  private static BlockBuffer.Spec mixed(
      @Nullable Buffer buf, int[] counts, int[] displs, Datatype[] types) {
    return ranks -> {
      BlockBuffer.checkLength("datatypes", types == null ? 0 : types.length, ranks);
      return BlockBuffer.placed(buf, 0, counts, displs, 1, i -> map(types[i]), ranks);
    };
  }
}
