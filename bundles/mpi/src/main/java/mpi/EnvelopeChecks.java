package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.p2p.Channel;

/** Checks the rank and the tag of a send, a receive or a probe. */
final class EnvelopeChecks {
  private EnvelopeChecks() {}

  static void checkSend(Channel channel, int rank, int tag) {
    if (rank != MPI.PROC_NULL) {
      checkRank(rank, channel.size());
    }
    checkTag(tag);
  }

  static void checkReceive(Channel channel, int rank, int tag) {
    checkSend(channel, rank == MPI.ANY_SOURCE ? 0 : rank, tag == MPI.ANY_TAG ? 0 : tag);
  }

  static void checkRank(int rank, int size) {
    if (rank < 0 || rank >= size) {
      throw new Fault(
          ErrorClass.RANK,
          "there is no rank "
              + rank
              + " in a group of "
              + size
              + (rank == -2 ? ": write MPI.ANY_SOURCE or MPI.PROC_NULL, and compile again" : ""));
    }
  }

  static void checkTag(int tag) {
    if (tag < 0) {
      throw new Fault(ErrorClass.TAG, "the tag " + tag + " is negative");
    }
  }
}
