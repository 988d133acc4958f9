package io.weft.support.fabric;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Presents one {@link DedicatedEndpoint} as a worker. */
final class DedicatedWorker implements FabricWorker {
  private final DedicatedEndpoint.Factory factory;
  private @Nullable DedicatedEndpoint endpoint;
  private Endpoint.@Nullable Arrivals arrivals;

  DedicatedWorker(DedicatedEndpoint.Factory factory) {
    this.factory = factory;
  }

  @Override
  public Endpoint open(Slots slots, Endpoint.Arrivals arrivals) throws IOException {
    this.arrivals = arrivals;
    endpoint = factory.open(slots);
    return endpoint;
  }

  @Override
  public void poll() throws IOException {
    requireNonNull(endpoint).poll(requireNonNull(arrivals));
  }

  @Override
  public int descriptor() {
    return endpoint == null ? NO_DESCRIPTOR : endpoint.descriptor();
  }

  @Override
  public boolean arm() throws IOException {
    return requireNonNull(endpoint).arm();
  }

  /** The queues went with the endpoint. */
  @Override
  public void close() {}
}
