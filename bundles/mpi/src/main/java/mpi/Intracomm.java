package mpi;

import static io.weft.mpi.spi.Collective.*;
import static mpi.Binding.MPI_JAVA;
import static mpi.Binding.OPEN_MPI;
import static mpi.CollectiveArguments.*;

import io.weft.mpi.coll.Collectives;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.ContextFactory;
import io.weft.mpi.p2p.RankPeer;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.topology.CartesianGrid;
import io.weft.mpi.topology.Graph;
import java.nio.Buffer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import mpi.BufferArgument.Even;
import mpi.BufferArgument.Placed;
import org.jspecify.annotations.Nullable;

/** A communicator within one group. */
public class Intracomm extends Comm {
  Intracomm(@Nullable Context context) {
    super(context);
  }

  @Override
  public Intracomm clone() {
    return dup();
  }

  @Override
  public Intracomm dup() {
    return dupInto(new Intracomm(null));
  }

  @Override
  public Intracomm iDup() {
    return dupLaterInto(new Intracomm(null));
  }

  @Override
  public Intracomm dupWithInfo(Info info) {
    return (Intracomm) super.dupWithInfo(info);
  }

  /**
   * Returns a communicator for each colour, ordered by key; a null handle for {@link
   * MPI#UNDEFINED}.
   */
  public final Intracomm split(int colour, int key) {
    return OPEN_MPI.get(this, () -> splitByColour(colour, key));
  }

  private Intracomm splitByColour(int colour, int key) {
    if (colour < 0 && colour != MPI.UNDEFINED) {
      throw new Fault(ErrorClass.ARG, "the colour " + colour + " is negative");
    }
    return child(new Intracomm(ContextFactory.split(context(), colour, key)));
  }

  /** As {@link #split}, by host for {@link #TYPE_SHARED}. */
  public final Intracomm splitType(int splitType, int key, Info info) {
    try {
      if (splitType != TYPE_SHARED && splitType != MPI.UNDEFINED) {
        throw new Fault(
            ErrorClass.ARG,
            "the type of a split is Comm.TYPE_SHARED or MPI.UNDEFINED, not " + splitType);
      }
      List<List<String>> hosts =
          context().local().stream()
              .map(peer -> List.of(peer.location().site(), peer.location().host()))
              .toList();
      return split(
          splitType == TYPE_SHARED ? hosts.indexOf(hosts.get(getRank())) : MPI.UNDEFINED, key);
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  /** Returns a communicator of that group, or a null handle outside it. Every rank calls it. */
  public final Intracomm create(Group group) {
    return OPEN_MPI.get(this, () -> splitByGroup(group));
  }

  private Intracomm splitByGroup(Group group) {
    List<RankPeer> members = subset(group);
    int rank = group.rank();
    return splitByColour(
        rank < 0 ? MPI.UNDEFINED : context().local().indexOf(members.getFirst()), rank);
  }

  /** As {@link #create}, but only the members have to call it. */
  public final Intracomm createGroup(Group group, int tag) {
    try {
      List<RankPeer> members = subset(group);
      EnvelopeChecks.checkTag(tag);
      return child(
          new Intracomm(
              group.getRank() < 0 ? null : ContextFactory.among(context(), members, tag)));
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  private List<RankPeer> subset(Group group) {
    List<RankPeer> members = Group.membersOf(group);
    if (!Set.copyOf(context().local()).containsAll(members)) {
      throw new Fault(ErrorClass.GROUP, "the group has a process that the communicator lacks");
    }
    return members;
  }

  /** Unsupported: start another job, and connect to it. */
  public Intercomm spawn(
      String command, String[] argv, int maxprocs, Info info, int root, int[] errcodes) {
    throw MPI.unsupported("Spawning processes");
  }

  /** Unsupported, as {@link #spawn} is. */
  public Intercomm spawnMultiple(
      String[] commands, String[][] argv, int[] maxprocs, Info[] info, int root, int[] errcodes) {
    throw MPI.unsupported("Spawning processes");
  }

  /** As {@link #split}, but any negative colour gives null. */
  public @Nullable Intracomm Split(int colour, int key) {
    Intracomm part =
        MPI_JAVA.get(this, () -> splitByColour(colour < 0 ? MPI.UNDEFINED : colour, key));
    return part.isNull() ? null : part;
  }

  /** As {@link #create}, but null outside the group. */
  public @Nullable Intracomm Create(Group group) {
    Intracomm part = MPI_JAVA.get(this, () -> splitByGroup(group));
    return part.isNull() ? null : part;
  }

  /** mpiJava's own spelling of {@link #Create}. */
  public @Nullable Intracomm Creat(Group group) {
    return Create(group);
  }

  // Ports and names, through which separately started jobs connect.

  /** Returns the name of a new port, which every job of the grid can connect to. */
  public static String openPort() {
    return OPEN_MPI.get(() -> MPI.session().ports.open());
  }

  /** As {@link #openPort()}. No hint applies. */
  public static String openPort(Info info) {
    return openPort();
  }

  /** Closes a port of this rank. Calls that wait on it fail. */
  public static void closePort(String name) {
    OPEN_MPI.run(() -> MPI.session().ports.close(name));
  }

  /** Waits until a group connects to a port of {@code root}. Only there does {@code port} count. */
  public final Intercomm accept(String port, int root) {
    return accept(port, MPI.INFO_NULL, root);
  }

  /** As {@link #accept(String, int)}, for at most the seconds in the hint {@code timeout}. */
  public final Intercomm accept(String port, Info info, int root) {
    return bridge(
        root,
        mine -> MPI.session().ports.accept(port, mine, Info.timeout(info).orElse(Duration.ZERO)));
  }

  /** Waits until a group accepts on the port, which counts only at {@code root}. */
  public final Intercomm connect(String port, int root) {
    return connect(port, MPI.INFO_NULL, root);
  }

  /** As {@link #connect(String, int)}, for at most the seconds in the hint {@code timeout}. */
  public final Intercomm connect(String port, Info info, int root) {
    return bridge(
        root,
        mine -> MPI.session().ports.connect(port, mine, Info.timeout(info).orElse(Duration.ZERO)));
  }

  /** Gives a port a name in the whole grid, until it is withdrawn or this rank ends. */
  public static void publishName(String service, String port) {
    OPEN_MPI.run(() -> MPI.session().names.publish(service, port));
  }

  /** As {@link #publishName(String, String)}. No hint applies. */
  public static void publishName(String service, Info info, String port) {
    publishName(service, port);
  }

  /** Withdraws a name that this rank published. */
  public static void unpublishName(String service, String port) {
    OPEN_MPI.run(() -> MPI.session().names.unpublish(service, port));
  }

  /** As {@link #unpublishName(String, String)}. No hint applies. */
  public static void unpublishName(String service, Info info, String port) {
    unpublishName(service, port);
  }

  /** Returns the port with that name, and waits for it as long as {@code WEFT_WAIT} says. */
  public static String lookupName(String service) {
    return lookupName(service, MPI.INFO_NULL);
  }

  /** As {@link #lookupName(String)}, but waits for the seconds in the hint {@code timeout}. */
  public static String lookupName(String service, Info info) {
    return OPEN_MPI.get(() -> MPI.session().names.lookup(service, Info.timeout(info)));
  }

  private Intercomm bridge(int root, UnaryOperator<byte[]> swap) {
    try {
      Context local = context();
      if (root < 0 || root >= local.local().size()) {
        throw new Fault(
            ErrorClass.ROOT, "there is no rank " + root + " among " + local.local().size());
      }
      return child(new Intercomm(ContextFactory.bridge(local, root, swap)));
    } catch (Fault fault) {
      throw OPEN_MPI.failed(this, fault);
    }
  }

  // Prefix reductions.

  /** Gives each rank the combination of the items of all ranks up to and including it. */
  public void scan(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op) {
    runReduction(SCAN, 0, false, sendbuf, recvbuf, count, type, op);
  }

  public Request iScan(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op) {
    return start(coll -> reduction(coll, SCAN, 0, false, sendbuf, recvbuf, count, type, op));
  }

  /** Scans in place: the result replaces each rank's items. */
  public void scan(@Nullable Object buf, int count, Datatype type, Op op) {
    runReduction(SCAN, 0, true, buf, buf, count, type, op);
  }

  public Request iScan(@Nullable Buffer buf, int count, Datatype type, Op op) {
    return start(coll -> reduction(coll, SCAN, 0, true, buf, buf, count, type, op));
  }

  /** Gives each rank the combination of the items of all ranks before it. Rank 0 gets nothing. */
  public void exScan(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op) {
    run(_ -> exclusiveScan(this, sendbuf, recvbuf, count, type, op));
  }

  public Request iExScan(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op) {
    return start(_ -> exclusiveScan(this, sendbuf, recvbuf, count, type, op));
  }

  /** The same in place: the result replaces the items of each rank but 0. */
  public void exScan(@Nullable Object buf, int count, Datatype type, Op op) {
    runReduction(EXSCAN, 0, true, buf, buf, count, type, op);
  }

  public Request iExScan(@Nullable Buffer buf, int count, Datatype type, Op op) {
    return start(coll -> reduction(coll, EXSCAN, 0, true, buf, buf, count, type, op));
  }

  // Collectives of mpiJava 1.2. An offset counts elements of the array, and a displacement items.

  public void Barrier() {
    try {
      collectives().run(barrierOf(collectives()));
    } catch (Fault fault) {
      throw MPI_JAVA.failed(this, fault);
    }
  }

  public void Bcast(@Nullable Object buf, int offset, int count, Datatype type, int root) {
    runMpiJava(
        type,
        coll -> broadcast(coll, buf, offset, count, type, root),
        objects -> objects.bcast(new Even(buf, offset, count, type), root));
  }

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
    Even in = new Even(sendbuf, sendoffset, sendcount, sendtype);
    Even out = new Even(recvbuf, recvoffset, recvcount, recvtype);
    runMpiJava(sendtype, gatherOf(in, out, root), objects -> objects.gather(in, out, root));
  }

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
    Even in = new Even(sendbuf, sendoffset, sendcount, sendtype);
    Placed out = new Placed(recvbuf, recvoffset, recvcounts, rdispls, recvtype);
    runMpiJava(sendtype, gatherOf(in, out, root), objects -> objects.gather(in, out, root));
  }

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
    Even in = new Even(sendbuf, sendoffset, sendcount, sendtype);
    Even out = new Even(recvbuf, recvoffset, recvcount, recvtype);
    runMpiJava(recvtype, scatterOf(in, out, root), objects -> objects.scatter(in, out, root));
  }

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
    Placed in = new Placed(sendbuf, sendoffset, sendcounts, sdispls, sendtype);
    Even out = new Even(recvbuf, recvoffset, recvcount, recvtype);
    runMpiJava(recvtype, scatterOf(in, out, root), objects -> objects.scatter(in, out, root));
  }

  public void Allgather(
      @Nullable Object sendbuf,
      int sendoffset,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvoffset,
      int recvcount,
      Datatype recvtype) {
    Even in = new Even(sendbuf, sendoffset, sendcount, sendtype);
    Even out = new Even(recvbuf, recvoffset, recvcount, recvtype);
    runMpiJava(sendtype, allgatherOf(in, out), objects -> objects.allgather(in, out));
  }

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
    Even in = new Even(sendbuf, sendoffset, sendcount, sendtype);
    Placed out = new Placed(recvbuf, recvoffset, recvcounts, rdispls, recvtype);
    runMpiJava(sendtype, allgatherOf(in, out), objects -> objects.allgather(in, out));
  }

  public void Alltoall(
      @Nullable Object sendbuf,
      int sendoffset,
      int sendcount,
      Datatype sendtype,
      @Nullable Object recvbuf,
      int recvoffset,
      int recvcount,
      Datatype recvtype) {
    Even in = new Even(sendbuf, sendoffset, sendcount, sendtype);
    Even out = new Even(recvbuf, recvoffset, recvcount, recvtype);
    runMpiJava(sendtype, alltoallOf(in, out), objects -> objects.alltoall(in, out));
  }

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
    Placed in = new Placed(sendbuf, sendoffset, sendcounts, sdispls, sendtype);
    Placed out = new Placed(recvbuf, recvoffset, recvcounts, rdispls, recvtype);
    runMpiJava(sendtype, alltoallOf(in, out), objects -> objects.alltoall(in, out));
  }

  public void Reduce(
      @Nullable Object sendbuf,
      int sendoffset,
      @Nullable Object recvbuf,
      int recvoffset,
      int count,
      Datatype type,
      Op op,
      int root) {
    Even in = new Even(sendbuf, sendoffset, count, type);
    reduceMpiJava(REDUCE, root, in, new Even(recvbuf, recvoffset, count, type), op);
  }

  public void Allreduce(
      @Nullable Object sendbuf,
      int sendoffset,
      @Nullable Object recvbuf,
      int recvoffset,
      int count,
      Datatype type,
      Op op) {
    Even in = new Even(sendbuf, sendoffset, count, type);
    reduceMpiJava(ALLREDUCE, 0, in, new Even(recvbuf, recvoffset, count, type), op);
  }

  public void Scan(
      @Nullable Object sendbuf,
      int sendoffset,
      @Nullable Object recvbuf,
      int recvoffset,
      int count,
      Datatype type,
      Op op) {
    Even in = new Even(sendbuf, sendoffset, count, type);
    reduceMpiJava(SCAN, 0, in, new Even(recvbuf, recvoffset, count, type), op);
  }

  public void Reduce_scatter(
      @Nullable Object sendbuf,
      int sendoffset,
      @Nullable Object recvbuf,
      int recvoffset,
      int[] recvcounts,
      Datatype type,
      Op op) {
    runMpiJava(
        type,
        reduceScatterOf(
            uneven(sendbuf, sendoffset, recvcounts, type), recvbuf, recvoffset, type, op),
        objects ->
            objects.reduceScatter(sendbuf, sendoffset, recvbuf, recvoffset, recvcounts, type, op));
  }

  /** Runs a collective of mpiJava 1.2, which may take {@link MPI#OBJECT}. */
  private void runMpiJava(
      Datatype type, CollectiveCall onBytes, Consumer<ObjectCollectives> onObjects) {
    try {
      if (Datatype.given(type).holdsObjects()) {
        onObjects.accept(new ObjectCollectives(this));
      } else {
        Collectives coll = collectives();
        coll.run(onBytes.prepare(coll));
      }
    } catch (Fault fault) {
      throw MPI_JAVA.failed(this, fault);
    }
  }

  private void reduceMpiJava(Collective collective, int root, Even in, Even out, Op op) {
    try {
      if (Datatype.given(in.type()).holdsObjects()) {
        new ObjectCollectives(this).reduce(collective, root, in, out, op);
      } else {
        Collectives coll = collectives();
        coll.run(reduction(coll, collective, root, in, out, op));
      }
    } catch (Fault fault) {
      throw MPI_JAVA.failed(this, fault);
    }
  }

  // Communicators with a topology. None of these calls reorders the ranks.

  /** Returns a grid of the lowest ranks. At any other, the result {@code isNull}. */
  public CartComm createCart(int[] dims, boolean[] periods, boolean reorder) {
    CartesianGrid grid = OPEN_MPI.get(this, () -> new CartesianGrid(dims, periods, size()));
    return child(new CartComm(lowest(OPEN_MPI, grid.size()), grid));
  }

  /** Returns a graph of the lowest ranks. At any other, the result {@code isNull}. */
  public GraphComm createGraph(int[] index, int[] edges, boolean reorder) {
    Graph graph = OPEN_MPI.get(this, () -> new Graph(index, edges, size()));
    return child(new GraphComm(lowest(OPEN_MPI, graph.size()), graph, null));
  }

  /** Returns the graph of the edges that all ranks name. Any rank may name any edge. */
  public GraphComm createDistGraph(
      int[] sources, int[] degrees, int[] destinations, int[] weights, Info info, boolean reorder) {
    return distributed(
        () ->
            DistGraphBuilder.fromAny(
                this, sources, degrees, destinations, Fault.checkArray(weights, "weights")));
  }

  /** The same without weights. */
  public GraphComm createDistGraph(
      int[] sources, int[] degrees, int[] destinations, Info info, boolean reorder) {
    return distributed(() -> DistGraphBuilder.fromAny(this, sources, degrees, destinations, null));
  }

  /** Returns the graph in which each rank names the edges that end and start there. */
  public GraphComm createDistGraphAdjacent(
      int[] sources,
      int[] sourceWeights,
      int[] destinations,
      int[] destWeights,
      Info info,
      boolean reorder) {
    return distributed(
        () ->
            DistGraphBuilder.fromOwn(
                this,
                sources,
                Fault.checkArray(sourceWeights, "weights"),
                destinations,
                Fault.checkArray(destWeights, "weights")));
  }

  /** The same without weights. */
  public GraphComm createDistGraphAdjacent(
      int[] sources, int[] destinations, Info info, boolean reorder) {
    return distributed(() -> DistGraphBuilder.fromOwn(this, sources, null, destinations, null));
  }

  /** As {@link #createCart}, but a rank that is left out gets null. */
  public @Nullable Cartcomm Create_cart(int[] dims, boolean[] periods, boolean reorder) {
    CartesianGrid grid = MPI_JAVA.get(this, () -> new CartesianGrid(dims, periods, size()));
    Context members = lowest(MPI_JAVA, grid.size());
    return members == null ? null : child(new Cartcomm(members, grid));
  }

  /** As {@link #createGraph}, but a rank that is left out gets null. */
  public @Nullable Graphcomm Create_graph(int[] index, int[] edges, boolean reorder) {
    Graph graph = MPI_JAVA.get(this, () -> new Graph(index, edges, size()));
    Context members = lowest(MPI_JAVA, graph.size());
    return members == null ? null : child(new Graphcomm(members, graph));
  }

  /** Returns this rank's number in a topology of so many. */
  final int rankAmong(int ranks) {
    return rank() < ranks ? rank() : MPI.UNDEFINED;
  }

  private @Nullable Context lowest(Binding binding, int ranks) {
    return binding.get(
        this,
        () -> ContextFactory.split(context(), rank() < ranks ? 0 : ContextFactory.NO_COLOR, 0));
  }

  private GraphComm distributed(Supplier<DistGraphNeighbors> findEdges) {
    DistGraphNeighbors edges = OPEN_MPI.get(this, findEdges);
    return child(
        new GraphComm(OPEN_MPI.get(this, () -> ContextFactory.dup(context())), null, edges));
  }
}
