package mpi;

import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Contexts;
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

  /** Returns the size of the other group. */
  public int getRemoteSize() {
    try {
      return context().remote().size();
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Returns the other group. */
  public Group getRemoteGroup() {
    try {
      return new Group(context().remote());
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Returns one group of both, with the one that says {@code high} last. */
  public Intracomm merge(boolean high) {
    try {
      return child(new Intracomm(Contexts.merge(context(), high)));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Returns a null handle, since no process is spawned. */
  public static Intercomm getParent() {
    return new Intercomm(null);
  }

  /** The mpiJava 1.2 form of {@link #getRemoteSize}. */
  public int Remote_size() {
    return getRemoteSize();
  }

  /** The mpiJava 1.2 form of {@link #getRemoteGroup}. */
  public Group Remote_group() {
    return getRemoteGroup();
  }

  /** The mpiJava 1.2 form of {@link #merge}. */
  public Intracomm Merge(boolean high) {
    return merge(high);
  }
}
