package io.weft.mpi.topology;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.util.Arrays;

/** A graph that every rank knows in full. It is immutable. */
public final class Graph {
  private final int[] index;
  private final int[] edges;

  /** Checks and copies the standard's form of a graph on at most {@code ranks} nodes. */
  public Graph(int[] index, int[] edges, int ranks) {
    Fault.checkArray(edges, "edges");
    if (Fault.checkArray(index, "indexes").length > ranks) {
      throw new Fault(
          ErrorClass.ARG,
          "a graph of " + index.length + " nodes needs more than " + ranks + " ranks");
    }
    int end = 0;
    for (int next : index) {
      if (next < end || next > edges.length) {
        throw new Fault(
            ErrorClass.ARG,
            "the index %s is not from %s to %s, the number of edges"
                .formatted(next, end, edges.length));
      }
      end = next;
    }
    this.index = index.clone();
    this.edges = Arrays.copyOf(edges, end);
    for (int node : this.edges) {
      checkRank(node, index.length);
    }
  }

  /** Returns the number of nodes. */
  public int size() {
    return index.length;
  }

  /** Returns, for each node, where its neighbours end in {@link #edges}. */
  public int[] index() {
    return index.clone();
  }

  /** Returns the neighbours of each node in turn. */
  public int[] edges() {
    return edges.clone();
  }

  /** Returns one node's neighbours. */
  public int[] neighbours(int node) {
    checkRank(node, size());
    return Arrays.copyOfRange(edges, node == 0 ? 0 : index[node - 1], index[node]);
  }

  static void checkRank(int rank, int ranks) {
    if (rank < 0 || rank >= ranks) {
      throw new Fault(ErrorClass.RANK, "there is no rank " + rank + " in a topology of " + ranks);
    }
  }
}
