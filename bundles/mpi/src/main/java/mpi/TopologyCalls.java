package mpi;

import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Contexts;
import io.weft.mpi.topology.CartesianGrid;
import io.weft.mpi.topology.Graph;
import org.jspecify.annotations.Nullable;

/** The calls that make communicators with a topology. None of them reorders the ranks. */
abstract class TopologyCalls extends OldCollectiveCalls {
  TopologyCalls(@Nullable Context context) {
    super(context);
  }

  /** Returns a grid of the lowest ranks. At any other, the result {@code isNull}. */
  public CartComm createCart(int[] dims, boolean[] periods, boolean reorder) throws MPIException {
    CartesianGrid grid = lattice(dims, periods);
    return child(new CartComm(lowest(grid.size()), grid));
  }

  /** Returns a graph of the lowest ranks. At any other, the result {@code isNull}. */
  public GraphComm createGraph(int[] index, int[] edges, boolean reorder) throws MPIException {
    Graph graph = graph(index, edges);
    return child(new GraphComm(lowest(graph.size()), graph, null));
  }

  /** Returns the graph of the edges that all ranks name. Any rank may name any edge. */
  public GraphComm createDistGraph(
      int[] sources, int[] degrees, int[] destinations, int[] weights, Info info, boolean reorder)
      throws MPIException {
    return attempt(
        () ->
            distributed(
                DistGraphs.fromAny(
                    this, sources, degrees, destinations, Fault.checkArray(weights, "weights"))));
  }

  /** The same without weights. */
  public GraphComm createDistGraph(
      int[] sources, int[] degrees, int[] destinations, Info info, boolean reorder)
      throws MPIException {
    return attempt(
        () -> distributed(DistGraphs.fromAny(this, sources, degrees, destinations, null)));
  }

  /** Returns the graph in which each rank names the edges that end and start there. */
  public GraphComm createDistGraphAdjacent(
      int[] sources,
      int[] sourceWeights,
      int[] destinations,
      int[] destWeights,
      Info info,
      boolean reorder)
      throws MPIException {
    return attempt(
        () ->
            distributed(
                DistGraphs.fromOwn(
                    this,
                    sources,
                    Fault.checkArray(sourceWeights, "weights"),
                    destinations,
                    Fault.checkArray(destWeights, "weights"))));
  }

  /** The same without weights. */
  public GraphComm createDistGraphAdjacent(
      int[] sources, int[] destinations, Info info, boolean reorder) throws MPIException {
    return attempt(() -> distributed(DistGraphs.fromOwn(this, sources, null, destinations, null)));
  }

  /** As {@link #createCart}, but a rank that is left out gets null. */
  public @Nullable Cartcomm Create_cart(int[] dims, boolean[] periods, boolean reorder) {
    CartesianGrid grid = lattice(dims, periods);
    Context members = lowest(grid.size());
    return members == null ? null : child(new Cartcomm(members, grid));
  }

  /** As {@link #createGraph}, but a rank that is left out gets null. */
  public @Nullable Graphcomm Create_graph(int[] index, int[] edges, boolean reorder) {
    Graph graph = graph(index, edges);
    Context members = lowest(graph.size());
    return members == null ? null : child(new Graphcomm(members, graph));
  }

  final CartesianGrid lattice(int[] dims, boolean[] periods) {
    return attempt(() -> new CartesianGrid(dims, periods, getSize()));
  }

  final Graph graph(int[] index, int[] edges) {
    return attempt(() -> new Graph(index, edges, getSize()));
  }

  /** Returns this rank's number in a topology of so many. */
  final int rankAmong(int ranks) {
    return getRank() < ranks ? getRank() : MPI.UNDEFINED;
  }

  private @Nullable Context lowest(int ranks) {
    try {
      return Contexts.split(context(), getRank() < ranks ? 0 : Contexts.NO_COLOR, 0);
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  private GraphComm distributed(DistGraphNeighbors edges) {
    return child(new GraphComm(Contexts.dup(context()), null, edges));
  }
}
