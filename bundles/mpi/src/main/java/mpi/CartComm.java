package mpi;

import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.engine.Context;
import io.weft.mpi.topology.CartesianGrid;
import org.jspecify.annotations.Nullable;

/** A communicator whose ranks form a Cartesian grid, and count fastest along its last axis. */
public final class CartComm extends AbstractCartComm {
  CartComm(@Nullable Context context, CartesianGrid grid) {
    super(context, grid);
  }

  @Override
  public CartComm clone() {
    return dup();
  }

  @Override
  public CartComm dup() {
    return dupInto(new CartComm(null, grid));
  }

  @Override
  public CartComm iDup() {
    return dupLaterInto(new CartComm(null, grid));
  }

  @Override
  public CartComm dupWithInfo(Info info) {
    return (CartComm) super.dupWithInfo(info);
  }

  /** Returns the smaller grid through this rank that has only the axes that are marked. */
  public CartComm sub(boolean[] remainDims) {
    return OPEN_MPI.get(this, () -> slice(remainDims, CartComm::new));
  }
}
