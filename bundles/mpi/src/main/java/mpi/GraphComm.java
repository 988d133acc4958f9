package mpi;

import io.weft.mpi.engine.Context;
import io.weft.mpi.topology.Graph;
import org.jspecify.annotations.Nullable;

/** A communicator whose ranks form a graph, or a distributed graph. */
public final class GraphComm extends AbstractGraphComm {
  GraphComm(@Nullable Context context, @Nullable Graph whole, @Nullable DistGraphNeighbors edges) {
    super(context, whole, edges);
  }

  @Override
  public GraphComm clone() {
    return dup();
  }

  @Override
  public GraphComm dup() {
    return dupInto(new GraphComm(null, whole, edges));
  }

  @Override
  public GraphComm iDup() {
    return dupLaterInto(new GraphComm(null, whole, edges));
  }

  @Override
  public GraphComm dupWithInfo(Info info) {
    return (GraphComm) super.dupWithInfo(info);
  }
}
