package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Contexts;
import io.weft.mpi.engine.Peer;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A communicator within one group. */
public class Intracomm extends TopologyCalls {
  Intracomm(@Nullable Context context) {
    super(context);
  }

  @Override
  public Intracomm clone() {
    return dup();
  }

  @Override
  public Intracomm dup() {
    return dupInto(new Intracomm(null));
  }

  @Override
  public Intracomm iDup() {
    return dupLaterInto(new Intracomm(null));
  }

  @Override
  public Intracomm dupWithInfo(Info info) {
    return (Intracomm) super.dupWithInfo(info);
  }

  /**
   * Returns a communicator for each colour, ordered by key; a null handle for {@link
   * MPI#UNDEFINED}.
   */
  public final Intracomm split(int colour, int key) {
    try {
      if (colour < 0 && colour != MPI.UNDEFINED) {
        throw new Fault(ErrorClass.ARG, "the colour " + colour + " is negative");
      }
      return child(new Intracomm(Contexts.split(context(), colour, key)));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** As {@link #split}, by host for {@link #TYPE_SHARED}. */
  public final Intracomm splitType(int splitType, int key, Info info) {
    try {
      if (splitType != TYPE_SHARED && splitType != MPI.UNDEFINED) {
        throw new Fault(
            ErrorClass.ARG,
            "the type of a split is Comm.TYPE_SHARED or MPI.UNDEFINED, not " + splitType);
      }
      List<List<String>> hosts =
          context().local().stream()
              .map(peer -> List.of(peer.place().site(), peer.place().host()))
              .toList();
      return split(
          splitType == TYPE_SHARED ? hosts.indexOf(hosts.get(getRank())) : MPI.UNDEFINED, key);
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Returns a communicator of that group, or a null handle outside it. Every rank calls it. */
  public final Intracomm create(Group group) {
    try {
      List<Peer> members = subset(group);
      int rank = group.getRank();
      return split(rank < 0 ? MPI.UNDEFINED : context().local().indexOf(members.getFirst()), rank);
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** As {@link #create}, but only the members have to call it. */
  public final Intracomm createGroup(Group group, int tag) {
    try {
      List<Peer> members = subset(group);
      Envelope.checkTag(tag);
      return child(
          new Intracomm(group.getRank() < 0 ? null : Contexts.among(context(), members, tag)));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  private List<Peer> subset(Group group) {
    List<Peer> members = Group.membersOf(group);
    if (!Set.copyOf(context().local()).containsAll(members)) {
      throw new Fault(ErrorClass.GROUP, "the group has a process that the communicator lacks");
    }
    return members;
  }

  /** Unsupported: start another job, and connect to it. */
  public Intercomm spawn(
      String command, String[] argv, int maxprocs, Info info, int root, int[] errcodes) {
    throw MPI.unsupported("Spawning processes");
  }

  /** Unsupported, as {@link #spawn} is. */
  public Intercomm spawnMultiple(
      String[] commands, String[][] argv, int[] maxprocs, Info[] info, int root, int[] errcodes) {
    throw MPI.unsupported("Spawning processes");
  }

  /** As {@link #split}, but any negative colour gives null. */
  public @Nullable Intracomm Split(int colour, int key) {
    Intracomm part = split(colour < 0 ? MPI.UNDEFINED : colour, key);
    return part.isNull() ? null : part;
  }

  /** As {@link #create}, but null outside the group. */
  public @Nullable Intracomm Create(Group group) {
    Intracomm part = create(group);
    return part.isNull() ? null : part;
  }

  /** mpiJava's own spelling of {@link #Create}. */
  public @Nullable Intracomm Creat(Group group) {
    return Create(group);
  }
}
