package io.weft.component.ucx;

import io.weft.support.fabric.Fabric;
import io.weft.support.fabric.FabricWorker;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;

/**
 * A UCP context, within which UCX chooses the devices.
 *
 * @param addresses at which its workers listen
 * @param adapterPorts how many ports of RDMA adapters it may use
 */
record UcxContext(
    Ucp ucp,
    long handle,
    long failureHandler,
    String name,
    List<InetAddress> addresses,
    int adapterPorts)
    implements Fabric.Port {
  /**
   * A transport on InfiniBand or RoCE posts 4,096 receives of about 8 KiB, and two may be active on
   * a port: one for data, and one to set up connections.
   */
  private static final long PINNED_BYTES_PER_PORT = 75_000_000;

  /** UCX stripes over two ports by default. What further ones pin is found by measuring. */
  private static final int RAILS = 2;

  @Override
  public FabricWorker openWorker() throws IOException {
    return new UcxWorker(this);
  }

  @Override
  public boolean sharesWorkers() {
    return true;
  }

  @Override
  public long pinnedBytes() {
    return Math.min(adapterPorts, RAILS) * PINNED_BYTES_PER_PORT;
  }
}
