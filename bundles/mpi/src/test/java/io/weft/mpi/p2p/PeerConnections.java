package io.weft.mpi.p2p;

/** Lets tests of other packages break a rank's connection. */
public final class PeerConnections {
  private PeerConnections() {}

  public static void abort(RankPeer peer) {
    peer.connection.abort();
  }
}
