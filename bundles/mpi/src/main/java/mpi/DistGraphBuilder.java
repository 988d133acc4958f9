package mpi;

import static mpi.CollectiveArguments.starts;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.topology.Edge;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds a rank's edges in a distributed graph. Null weights make a graph without any. */
final class DistGraphBuilder {
  private static final int INTS_PER_EDGE = 3;

  private DistGraphBuilder() {}

  static DistGraphNeighbors fromOwn(
      Comm comm,
      int[] sources,
      int @Nullable [] sourceWeights,
      int[] destinations,
      int @Nullable [] destWeights) {
    Fault.checkArray(sources, "sources");
    Fault.checkArray(destinations, "destinations");
    int me = comm.getRank();
    return new DistGraphNeighbors(
        IntStream.range(0, sources.length)
            .mapToObj(
                i -> new Edge(sources[i], me, weight(sourceWeights, i)).checked(comm.getSize()))
            .toList(),
        IntStream.range(0, destinations.length)
            .mapToObj(
                i -> new Edge(me, destinations[i], weight(destWeights, i)).checked(comm.getSize()))
            .toList(),
        sourceWeights != null || destWeights != null);
  }

  static DistGraphNeighbors fromAny(
      Comm comm, int[] sources, int[] degrees, int[] destinations, int @Nullable [] weights) {
    Fault.checkArray(sources, "sources");
    Fault.checkArray(degrees, "degrees");
    Fault.checkArray(destinations, "destinations");
    List<Edge> named = new ArrayList<>();
    for (int i = 0; i < sources.length; i++) {
      for (int left = entry("degrees", degrees, i); left > 0; left--) {
        int at = named.size();
        named.add(
            new Edge(sources[i], entry("destinations", destinations, at), weight(weights, at))
                .checked(comm.getSize()));
      }
    }
    return new DistGraphNeighbors(
        deliver(comm, named, Edge::destination),
        deliver(comm, named, Edge::source),
        weights != null);
  }

  /**
   * Takes each edge to one of its ends. It passes rank 0, so that no two others need to connect.
   */
  private static List<Edge> deliver(Comm comm, List<Edge> named, ToIntFunction<Edge> end) {
    int[] own = ints(named);
    int[] counts = new int[comm.getSize()];
    comm.gather(new int[] {own.length}, 1, MPI.INT, counts, 1, MPI.INT, 0);
    int[] all = new int[Arrays.stream(counts).sum()];
    comm.gatherv(own, own.length, MPI.INT, all, counts, starts(counts), MPI.INT, 0);

    List<Edge> sorted = edges(all).stream().sorted(Comparator.comparingInt(end)).toList();
    Arrays.fill(counts, 0);
    sorted.forEach(edge -> counts[end.applyAsInt(edge)] += INTS_PER_EDGE);
    int[] count = new int[1];
    comm.scatter(counts, 1, MPI.INT, count, 1, MPI.INT, 0);
    int[] here = new int[count[0]];
    comm.scatterv(ints(sorted), counts, starts(counts), MPI.INT, here, here.length, MPI.INT, 0);
    return edges(here);
  }

  private static int[] ints(List<Edge> edges) {
    return edges.stream()
        .flatMapToInt(edge -> IntStream.of(edge.source(), edge.destination(), edge.weight()))
        .toArray();
  }

  private static List<Edge> edges(int[] ints) {
    return IntStream.iterate(0, at -> at < ints.length, at -> at + INTS_PER_EDGE)
        .mapToObj(at -> new Edge(ints[at], ints[at + 1], ints[at + 2]))
        .toList();
  }

  private static int weight(int @Nullable [] weights, int i) {
    return weights == null ? 1 : entry("weights", weights, i);
  }

  private static int entry(String what, int[] array, int i) {
    if (i >= array.length || array[i] < 0) {
      throw new Fault(ErrorClass.ARG, "entry " + i + " of the " + what + " is missing or negative");
    }
    return array[i];
  }
}
