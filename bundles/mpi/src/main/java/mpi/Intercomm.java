package mpi;

import static mpi.Binding.MPI_JAVA;
import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.ContextFactory;
import org.jspecify.annotations.Nullable;

/** A communicator between two groups. A rank in a send or a receive is one of the other group. */
public final class Intercomm extends Comm {
  Intercomm(@Nullable Context context) {
    super(context);
  }

  @Override
  public Intercomm clone() {
    return dup();
  }

  @Override
  public Intercomm dup() {
    return dupInto(new Intercomm(null));
  }

  @Override
  public Intercomm iDup() {
    return dupLaterInto(new Intercomm(null));
  }

  @Override
  public Intercomm dupWithInfo(Info info) {
    return (Intercomm) super.dupWithInfo(info);
  }

  public int getRemoteSize() {
    return OPEN_MPI.get(this, () -> context().remote().size());
  }

  public Group getRemoteGroup() {
    return OPEN_MPI.get(this, () -> new Group(context().remote()));
  }

  /** Returns one group of both, with the one that says {@code high} last. */
  public Intracomm merge(boolean high) {
    return OPEN_MPI.get(this, () -> child(new Intracomm(ContextFactory.merge(context(), high))));
  }

  /** Returns a null handle, since no process is spawned. */
  public static Intercomm getParent() {
    return new Intercomm(null);
  }

  /** The mpiJava 1.2 form of {@link #getRemoteSize}. */
  public int Remote_size() {
    return MPI_JAVA.get(this, () -> context().remote().size());
  }

  /** The mpiJava 1.2 form of {@link #getRemoteGroup}. */
  public Group Remote_group() {
    return MPI_JAVA.get(this, () -> new Group(context().remote()));
  }

  public Intracomm Merge(boolean high) {
    return MPI_JAVA.get(this, () -> child(new Intracomm(ContextFactory.merge(context(), high))));
  }
}
