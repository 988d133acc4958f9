package mpi;

import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.coll.Neighbourhood;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.topology.Graph;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@link GraphComm} and its mpiJava 1.2 form share: the calls on a whole graph, or on one
 * rank's edges of a distributed graph.
 */
abstract class AbstractGraphComm extends Intracomm {
  final @Nullable Graph whole;
  final @Nullable DistGraphNeighbors edges;

  AbstractGraphComm(
      @Nullable Context context, @Nullable Graph whole, @Nullable DistGraphNeighbors edges) {
    super(context);
    this.whole = whole;
    this.edges = edges;
  }

  /** Returns the graph as it was given. */
  public GraphParms getDims() {
    return OPEN_MPI.get(this, this::parameters);
  }

  public int[] getNeighbors(int rank) {
    return OPEN_MPI.get(this, () -> whole().neighbours(rank));
  }

  /** Returns this rank's edges in a distributed graph. */
  public DistGraphNeighbors getDistGraphNeighbors() {
    if (edges == null) {
      throw OPEN_MPI.failed(
          this, new Fault(ErrorClass.TOPOLOGY, "the graph is not a distributed one"));
    }
    return edges;
  }

  /** Returns the rank that this one would have in such a graph, or {@link MPI#UNDEFINED}. */
  public int map(int[] index, int[] edges) {
    return OPEN_MPI.get(this, () -> rankIn(index, edges));
  }

  final GraphParms parameters() {
    return new GraphParms(whole().index(), whole().edges());
  }

  final int rankIn(int[] index, int[] edges) {
    return rankAmong(new Graph(index, edges, size()).size());
  }

  @Override
  final int topology() {
    return edges == null ? MPI.GRAPH : MPI.DIST_GRAPH;
  }

  @Override
  final Neighbourhood neighbourhood() {
    if (edges != null) {
      return edges.neighbourhood();
    }
    List<Integer> neighbours = Arrays.stream(whole().neighbours(rank())).boxed().toList();
    return new Neighbourhood(neighbours, neighbours, false);
  }

  final Graph whole() {
    if (whole == null) {
      throw new Fault(ErrorClass.TOPOLOGY, "no rank knows all of a distributed graph");
    }
    return whole;
  }
}
