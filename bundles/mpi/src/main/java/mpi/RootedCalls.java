package mpi;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.coll.BlockBuffer;
import io.weft.mpi.coll.CollectiveOperation;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;
import io.weft.mpi.engine.Context;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** A communicator's barrier, and its calls that move data to or from a root. */
abstract class RootedCalls extends CollectiveCalls {
  private static final BlockBuffer.Spec NOT_FOR_ROOT =
      refused("this form of the call is not for the root");

  RootedCalls(@Nullable Context context) {
    super(context);
  }

  /** Returns when every rank has called it. */
  public void barrier() throws MPIException {
    try {
      collectives().run(meeting());
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Starts the same without waiting. */
  public Request iBarrier() throws MPIException {
    return start(() -> meeting());
  }

  /** Copies the root's items to every other rank. */
  public void bcast(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
    try {
      collectives().run(broadcast(buf, 0, count, type, root));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Starts the same without waiting. */
  public Request iBcast(@Nullable Buffer buf, int count, Datatype type, int root)
      throws MPIException {
    return start(() -> broadcast(buf, 0, count, type, root));
  }

  /** Brings each rank's items to the root, in the order of the ranks. */
  public void gather(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    run(
        () ->
            collectives()
                .gather(
                    GATHER,
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype),
                    root(root)));
  }

  /** Starts the same without waiting. */
  public Request iGather(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    return start(
        () ->
            collectives()
                .gather(
                    GATHER,
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype),
                    root(root)));
  }

  /** Gathers in place: the root's own items are already where they belong in {@code buf}. */
  public void gather(@Nullable Object buf, int count, Datatype type, int root) throws MPIException {
    run(() -> collectives().gather(GATHER, null, even(buf, 0, count, type), root(root)));
  }

  /** Starts the same without waiting. */
  public Request iGather(@Nullable Buffer buf, int count, Datatype type, int root)
      throws MPIException {
    return start(() -> collectives().gather(GATHER, null, even(buf, 0, count, type), root(root)));
  }

  /** Gathers a count from each rank, at displacements in extents of {@code recvtype}. */
  public void gatherv(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype,
      int root)
      throws MPIException {
    run(
        () ->
            collectives()
                .gather(
                    GATHERV,
                    even(sendbuf, 0, sendcount, sendtype),
                    placed(recvbuf, 0, recvcounts, displs, recvtype),
                    root(root)));
  }

  /** Starts the same without waiting. */
  public Request iGatherv(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int[] recvcounts,
      int[] displs,
      Datatype recvtype,
      int root)
      throws MPIException {
    return start(
        () ->
            collectives()
                .gather(
                    GATHERV,
                    even(sendbuf, 0, sendcount, sendtype),
                    placed(recvbuf, 0, recvcounts, displs, recvtype),
                    root(root)));
  }

  /** The root's call of a {@code gatherv} in place. */
  public void gatherv(
      @Nullable Object recvbuf, int[] recvcounts, int[] displs, Datatype recvtype, int root)
      throws MPIException {
    run(
        () ->
            collectives()
                .gather(
                    GATHERV,
                    onlyAt(root),
                    placed(recvbuf, 0, recvcounts, displs, recvtype),
                    root(root)));
  }

  /** Starts the same without waiting. */
  public Request iGatherv(
      @Nullable Buffer recvbuf, int[] recvcounts, int[] displs, Datatype recvtype, int root)
      throws MPIException {
    return start(
        () ->
            collectives()
                .gather(
                    GATHERV,
                    onlyAt(root),
                    placed(recvbuf, 0, recvcounts, displs, recvtype),
                    root(root)));
  }

  /** Another rank's call of a {@code gatherv}. */
  public void gatherv(@Nullable Object sendbuf, int sendcount, Datatype sendtype, int root)
      throws MPIException {
    run(
        () ->
            collectives()
                .gather(GATHERV, even(sendbuf, 0, sendcount, sendtype), NOT_FOR_ROOT, root(root)));
  }

  /** Starts the same without waiting. */
  public Request iGatherv(@Nullable Buffer sendbuf, int sendcount, Datatype sendtype, int root)
      throws MPIException {
    return start(
        () ->
            collectives()
                .gather(GATHERV, even(sendbuf, 0, sendcount, sendtype), NOT_FOR_ROOT, root(root)));
  }

  /** Gives each rank its share of the root's items. */
  public void scatter(
      @Nullable Object sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    run(
        () ->
            collectives()
                .scatter(
                    SCATTER,
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype),
                    root(root)));
  }

  /** Starts the same without waiting. */
  public Request iScatter(
      @Nullable Buffer sendbuf,
      int sendcount,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    return start(
        () ->
            collectives()
                .scatter(
                    SCATTER,
                    even(sendbuf, 0, sendcount, sendtype),
                    even(recvbuf, 0, recvcount, recvtype),
                    root(root)));
  }

  /** Scatters in place: the root's own share stays where it is in {@code buf}. */
  public void scatter(@Nullable Object buf, int count, Datatype type, int root)
      throws MPIException {
    run(() -> collectives().scatter(SCATTER, even(buf, 0, count, type), null, root(root)));
  }

  /** Starts the same without waiting. */
  public Request iScatter(@Nullable Buffer buf, int count, Datatype type, int root)
      throws MPIException {
    return start(() -> collectives().scatter(SCATTER, even(buf, 0, count, type), null, root(root)));
  }

  /** Scatters a count to each rank, from displacements in extents of {@code sendtype}. */
  public void scatterv(
      @Nullable Object sendbuf,
      int[] sendcounts,
      int[] displs,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    run(
        () ->
            collectives()
                .scatter(
                    SCATTERV,
                    placed(sendbuf, 0, sendcounts, displs, sendtype),
                    even(recvbuf, 0, recvcount, recvtype),
                    root(root)));
  }

  /** Starts the same without waiting. */
  public Request iScatterv(
      @Nullable Buffer sendbuf,
      int[] sendcounts,
      int[] displs,
      Datatype sendtype,
      @Nullable Buffer recvbuf,
      int recvcount,
      Datatype recvtype,
      int root)
      throws MPIException {
    return start(
        () ->
            collectives()
                .scatter(
                    SCATTERV,
                    placed(sendbuf, 0, sendcounts, displs, sendtype),
                    even(recvbuf, 0, recvcount, recvtype),
                    root(root)));
  }

  /** The root's call of a {@code scatterv} in place. */
  public void scatterv(
      @Nullable Object sendbuf, int[] sendcounts, int[] displs, Datatype sendtype, int root)
      throws MPIException {
    run(
        () ->
            collectives()
                .scatter(
                    SCATTERV,
                    placed(sendbuf, 0, sendcounts, displs, sendtype),
                    onlyAt(root),
                    root(root)));
  }

  /** Starts the same without waiting. */
  public Request iScatterv(
      @Nullable Buffer sendbuf, int[] sendcounts, int[] displs, Datatype sendtype, int root)
      throws MPIException {
    return start(
        () ->
            collectives()
                .scatter(
                    SCATTERV,
                    placed(sendbuf, 0, sendcounts, displs, sendtype),
                    onlyAt(root),
                    root(root)));
  }

  /** Another rank's call of a {@code scatterv}. */
  public void scatterv(@Nullable Object recvbuf, int recvcount, Datatype recvtype, int root)
      throws MPIException {
    run(
        () ->
            collectives()
                .scatter(
                    SCATTERV, NOT_FOR_ROOT, even(recvbuf, 0, recvcount, recvtype), root(root)));
  }

  /** Starts the same without waiting. */
  public Request iScatterv(@Nullable Buffer recvbuf, int recvcount, Datatype recvtype, int root)
      throws MPIException {
    return start(
        () ->
            collectives()
                .scatter(
                    SCATTERV, NOT_FOR_ROOT, even(recvbuf, 0, recvcount, recvtype), root(root)));
  }

  private CollectiveOperation meeting() {
    return collectives().simple(BARRIER, 0, false, null, 0, null, 0, 0, TypeMap.LOWER, null);
  }

  final CollectiveOperation broadcast(
      @Nullable Object buf, long origin, int count, Datatype type, int root) {
    return collectives()
        .simple(BCAST, root(root), false, buf, origin, buf, origin, count, map(type), null);
  }

  private BlockBuffer.@Nullable Spec onlyAt(int root) {
    return collectives().isRoot(root(root))
        ? null
        : refused("this form of the call is only for the root");
  }

  private static BlockBuffer.Spec refused(String why) {
    return _ -> {
      throw new Fault(ErrorClass.ARG, why);
    };
  }
}
