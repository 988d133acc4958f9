package mpi;

/** The nodes and edges of a graph topology. */
public final class GraphParms {
  /** For each node, the number of edges of that node and all before it. */
  public final int[] index;

  /** The neighbours of each node in turn. */
  public final int[] edges;

  GraphParms(int[] index, int[] edges) {
    this.index = index;
    this.edges = edges;
  }

  public int getIndexCount() {
    return index.length;
  }

  /** Returns the number of edges of the nodes 0 to {@code i}. */
  public int getIndex(int i) {
    return index[i];
  }

  public int getEdgeCount() {
    return edges.length;
  }

  /** Returns the node to which edge {@code i} leads. */
  public int getEdge(int i) {
    return edges[i];
  }
}
