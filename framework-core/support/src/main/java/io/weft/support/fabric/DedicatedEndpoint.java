package io.weft.support.fabric;

import java.io.IOException;

/** An endpoint with queues of its own, which is therefore its own worker. */
public interface DedicatedEndpoint extends Endpoint {
  /** Makes such an endpoint. */
  interface Factory {
    DedicatedEndpoint open(Slots slots) throws IOException;
  }

  /** Returns a worker for one endpoint, for a port that does not share its workers. */
  static FabricWorker worker(Factory factory) {
    return new DedicatedWorker(factory);
  }

  /** As {@link FabricWorker#poll}. It is first called after {@link #connect}. */
  void poll(Arrivals arrivals) throws IOException;

  /** As {@link FabricWorker#descriptor}. */
  int descriptor();

  /** As {@link FabricWorker#arm}. */
  boolean arm() throws IOException;
}
