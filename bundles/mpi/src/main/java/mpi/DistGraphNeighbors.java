package mpi;

import io.weft.mpi.coll.Neighbourhood;
import io.weft.mpi.topology.Edge;
import java.util.List;

/** The edges that end and start at one rank of a distributed graph. */
public final class DistGraphNeighbors {
  private final List<Edge> incoming;
  private final List<Edge> outgoing;
  private final boolean weighted;

  DistGraphNeighbors(List<Edge> incoming, List<Edge> outgoing, boolean weighted) {
    this.incoming = incoming;
    this.outgoing = outgoing;
    this.weighted = weighted;
  }

  /** Returns the number of edges that end here. */
  public int getInDegree() {
    return incoming.size();
  }

  /** Returns the number of edges that start here. */
  public int getOutDegree() {
    return outgoing.size();
  }

  /** Says whether the graph was made with weights. If not, each is 1. */
  public boolean isWeighted() {
    return weighted;
  }

  /** Returns where incoming edge {@code i} starts. */
  public int getSource(int i) {
    return incoming.get(i).source();
  }

  /** Returns the weight of incoming edge {@code i}. */
  public int getSourceWeight(int i) {
    return incoming.get(i).weight();
  }

  /** Returns where outgoing edge {@code i} ends. */
  public int getDestination(int i) {
    return outgoing.get(i).destination();
  }

  /** Returns the weight of outgoing edge {@code i}. */
  public int getDestinationWeight(int i) {
    return outgoing.get(i).weight();
  }

  Neighbourhood neighbourhood() {
    return new Neighbourhood(
        incoming.stream().map(Edge::source).toList(),
        outgoing.stream().map(Edge::destination).toList(),
        false);
  }
}
