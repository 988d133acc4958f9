package io.weft.support.fabric;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.lifecycle.CleanupStack;
import io.weft.it.fabrics.DriverHost;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Two connections between the same two workers of the real UCX, which the test polls itself. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SharedUcpEndpointTest {
  private static final int RING_BYTES = 4 << 20;

  private static final class End implements Endpoint.Arrivals {
    final Slots slots = new Slots(RING_BYTES);
    final Endpoint endpoint;
    boolean received;

    End(FabricWorker worker, CleanupStack memory, CleanupStack endpoints) throws IOException {
      memory.add(() -> slots.free(false));
      endpoint = endpoints.own(worker.open(slots, this));
    }

    void connect(End peer) throws IOException {
      endpoint.connect(peer.endpoint.address());
      peer.endpoint.connect(endpoint.address());
    }

    @Override
    public void arrived(int slot, int length, int note) {
      received = true;
    }

    @Override
    public void failed(IOException cause) {
      throw new AssertionError(cause);
    }
  }

  @Test
  void aConnectionCannotBeginWhileAbandoningAnothersWriteWouldBreakIt() throws Exception {
    try (DriverHost ucx = new DriverHost("ucx", Map.of());
        CleanupStack memory = new CleanupStack();
        Fabric fabric = ((FabricDriver) ucx.driver()).openFabric(ucx.host());
        FabricWorker near = openWorker(fabric);
        FabricWorker far = openWorker(fabric);
        CleanupStack endpoints = new CleanupStack()) {
      End writer = new End(near, memory, endpoints);
      writer.connect(new End(far, memory, endpoints));
      assertTrue(writer.endpoint.canSendFromAnyMemory());
      writer.endpoint.sendFrom(writer.slots.outgoing(1), 0, writer.slots.slotBytes(), 0);
      End late = new End(near, memory, endpoints);
      End latePeer = new End(far, memory, endpoints);
      late.connect(latePeer);

      assertTrue(writer.endpoint.isSending(0));
      assertFalse(late.endpoint.send(0, 1, 0));
      assertFalse(writer.endpoint.canSendFromAnyMemory());

      while (writer.endpoint.isSending(0)) {
        near.poll();
        far.poll();
      }
      assertTrue(late.endpoint.send(0, 1, 0));
      while (!latePeer.received) {
        near.poll();
        far.poll();
      }
    }
  }

  private static FabricWorker openWorker(Fabric fabric) throws IOException {
    return fabric.ports(Via.SHM, Optional.empty()).getFirst().openWorker();
  }
}
