package io.weft.mpi.engine;

/** Lets tests of other packages break a rank's connection. */
public final class PeerConnections {
  private PeerConnections() {}

  public static void abort(Peer peer) {
    peer.connection.abort();
  }
}
