package io.weft.mpi.topology;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;

/** An edge of a distributed graph. */
public record Edge(int source, int destination, int weight) {
  /** Returns it if it can be in a graph of so many ranks. */
  public Edge checked(int ranks) {
    Graph.checkRank(source, ranks);
    Graph.checkRank(destination, ranks);
    if (weight < 0) {
      throw new Fault(ErrorClass.ARG, "the weight " + weight + " is negative");
    }
    return this;
  }
}
