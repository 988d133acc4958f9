package mpi;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.coll.Neighbourhood;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** A communicator's calls in which every rank sends to its neighbours in the topology. */
abstract class NeighbourCalls extends ExchangeCalls {
  NeighbourCalls(@Nullable Context context) {
    super(context);
  }

  /** Sends one block to all destinations in the topology, and gets one from each source. */
  public void neighborAllGather(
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
                .amongNeighbours(
                    ALLGATHER,
                    neighbourhood(),
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype)));
  }

  /** Starts the same without waiting. */
  public Request iNeighborAllGather(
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
                .amongNeighbours(
                    ALLGATHER,
                    neighbourhood(),
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype)));
  }

  /** A {@code neighborAllGather} with a count and a displacement for each source. */
  public void neighborAllGatherv(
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
                .amongNeighbours(
                    ALLGATHER,
                    neighbourhood(),
                    even(sendbuf, 0, sendcount, sendtype),
                    placed(recvbuf, 0, recvcounts, displs, recvtype)));
  }

  /** Starts the same without waiting. */
  public Request iNeighborAllGatherv(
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
                .amongNeighbours(
                    ALLGATHER,
                    neighbourhood(),
                    even(sendbuf, 0, sendcount, sendtype),
                    placed(recvbuf, 0, recvcounts, displs, recvtype)));
  }

  /** Sends each destination in the topology its own block, and gets one from each source. */
  public void neighborAllToAll(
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
                .amongNeighbours(
                    ALLTOALL,
                    neighbourhood(),
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype)));
  }

  /** Starts the same without waiting. */
  public Request iNeighborAllToAll(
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
                .amongNeighbours(
                    ALLTOALL,
                    neighbourhood(),
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype)));
  }

  /** A {@code neighborAllToAll} with a count and a displacement for each block. */
  public void neighborAllToAllv(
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
                .amongNeighbours(
                    ALLTOALL,
                    neighbourhood(),
                    placed(sendbuf, 0, sendcounts, sdispls, sendtype),
                    placed(recvbuf, 0, recvcounts, rdispls, recvtype)));
  }

  /** Starts the same without waiting. */
  public Request iNeighborAllToAllv(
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
                .amongNeighbours(
                    ALLTOALL,
                    neighbourhood(),
                    placed(sendbuf, 0, sendcounts, sdispls, sendtype),
                    placed(recvbuf, 0, recvcounts, rdispls, recvtype)));
  }

  /**
   * Returns {@link MPI#CART}, {@link MPI#GRAPH}, {@link MPI#DIST_GRAPH} or {@link MPI#UNDEFINED}.
   */
  public int getTopology() throws MPIException {
    attempt(this::context);
    return topology();
  }

  /** As {@link #getTopology}. */
  public int Topo_test() {
    return getTopology();
  }

  int topology() {
    return MPI.UNDEFINED;
  }

  /** Returns this rank's partners in the topology. */
  Neighbourhood neighbourhood() {
    throw new Fault(ErrorClass.TOPOLOGY, "the communicator has no topology");
  }
}
