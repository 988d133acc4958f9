package io.weft.support.fabric;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** The limits, on a stand-in whose workers pin memory as those of UCX do on mlx5 adapters. */
class FabricConnectionManagerTest {
  private static final long MIB = 1 << 20;
  private static final int RING_BYTES = 1 << 20;

  private final StandIn library = new StandIn();

  private static final class StandIn implements Fabric, Fabric.Port {
    final List<StandInWorker> workers = new ArrayList<>();
    long declaredBytes;
    long bytesPerWorker;
    long pinnedByProcess = 900 * MIB;
    int maxWorkers = Integer.MAX_VALUE;
    boolean shares = true;
    @Nullable LinkageError broken;

    @Override
    public List<Port> ports(Via via, Optional<byte[]> peersAddress) {
      assertFalse(Thread.currentThread().isVirtual(), "the library would hold a carrier thread");
      if (broken != null) {
        throw broken;
      }
      return List.of(this);
    }

    @Override
    public String name() {
      return "a stand-in";
    }

    @Override
    public FabricWorker openWorker() throws IOException {
      assertFalse(Thread.currentThread().isVirtual(), "the library would hold a carrier thread");
      if (workers.size() == maxWorkers) {
        throw new IOException("the adapter has no more queues");
      }
      workers.add(new StandInWorker(this));
      return workers.getLast();
    }

    @Override
    public boolean sharesWorkers() {
      return shares;
    }

    @Override
    public long pinnedBytes() {
      return declaredBytes;
    }

    List<Integer> endpoints() {
      return workers.stream().map(worker -> worker.endpoints).toList();
    }

    @Override
    public void close() {
      assertEquals(List.of(), workers);
    }
  }

  private static final class StandInWorker implements FabricWorker {
    final StandIn library;
    int endpoints;
    boolean retired;
    boolean sending;
    long pinned;

    StandInWorker(StandIn library) {
      this.library = library;
    }

    /** The receive buffers are pinned for the first endpoint. */
    @Override
    public Endpoint open(Slots slots, Endpoint.Arrivals arrivals) {
      library.pinnedByProcess += library.bytesPerWorker - pinned + 2L * slots.ringBytes();
      pinned = library.bytesPerWorker;
      endpoints++;
      return new StandInEndpoint(this, slots);
    }

    @Override
    public void poll() {}

    @Override
    public int descriptor() {
      return NO_DESCRIPTOR;
    }

    @Override
    public boolean arm() {
      return false;
    }

    @Override
    public boolean isRetired() {
      return retired;
    }

    @Override
    public void close() {
      assertEquals(0, endpoints);
      library.pinnedByProcess -= pinned;
      library.workers.remove(this);
    }
  }

  private record StandInEndpoint(StandInWorker worker, Slots slots) implements Endpoint {
    @Override
    public byte[] address() {
      return new byte[0];
    }

    @Override
    public List<InetAddress> ipAddresses() {
      return List.of();
    }

    @Override
    public String describe() {
      return "a stand-in";
    }

    @Override
    public void connect(byte[] peersAddress) {}

    @Override
    public boolean send(int slot, int length, int note) {
      return true;
    }

    @Override
    public void restock(int slot) {}

    @Override
    public void close() {
      worker.endpoints--;
      worker.library.pinnedByProcess -= 2L * slots.ringBytes();
    }

    @Override
    public boolean usesSlots() {
      return worker.sending;
    }
  }

  private FabricConnectionManager manager(long memoryMib, int endpoints, int workers)
      throws IOException {
    var limits = new FabricLimits(memoryMib * MIB, endpoints, workers);
    return new FabricConnectionManager("ucx", library, limits, () -> library.pinnedByProcess);
  }

  private static List<FabricConnection> open(FabricConnectionManager manager, int count)
      throws IOException {
    List<FabricConnection> connections = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      connections.add(manager.open(RING_BYTES, Via.ANY, manager.ports(Via.ANY, Optional.empty())));
    }
    return connections;
  }

  private static String refusal(FabricConnectionManager manager) {
    return assertThrows(IOException.class, () -> open(manager, 1)).getMessage();
  }

  @Test
  void connectionsSpreadOverTheWorkersWhichCloseWithTheirLast() throws IOException {
    try (var manager = manager(512, 1024, 4)) {
      List<FabricConnection> connections = open(manager, 100);
      assertEquals(List.of(25, 25, 25, 25), library.endpoints());

      connections.subList(1, 100).forEach(FabricConnection::destroy);
      assertEquals(List.of(1), library.endpoints());
    }
  }

  @Test
  void oneLargeWorkerServesAllAndCountsAgainstTheMemory() throws IOException {
    library.declaredBytes = 72 * MIB;
    try (var manager = manager(512, 1024, 4)) {
      open(manager, 220);

      assertEquals(List.of(220), library.endpoints());
      assertEquals(
          "its rings take 452608 KiB, the library pins 73728 KiB, and the limit is 524288 KiB; raise <ucx memory=\"...\"/> in the site file",
          refusal(manager));
    }
  }

  @Test
  void whatALibraryPinsBeyondItsOwnFigureIsMeasured() throws IOException {
    library.declaredBytes = MIB;
    library.bytesPerWorker = 300 * MIB;
    try (var manager = manager(512, 1024, 4)) {
      open(manager, 106);

      assertEquals(List.of(106), library.endpoints());
      assertTrue(refusal(manager).contains("the library pins 307200 KiB"));
    }
  }

  @Test
  void workersThatCannotBeSharedAreEachCounted() throws IOException {
    library.shares = false;
    library.declaredBytes = 36 * MIB;
    try (var manager = manager(128, 1024, 1)) {
      List<FabricConnection> connections = open(manager, 3);
      assertTrue(refusal(manager).contains("the library pins 147456 KiB"));

      connections.getFirst().destroy();
      open(manager, 1);
      assertEquals(List.of(1, 1, 1), library.endpoints());
    }
  }

  @Test
  void endpointsAreBounded() throws IOException {
    try (var manager = manager(512, 3, 1)) {
      open(manager, 3);

      assertTrue(
          refusal(manager).contains("3 endpoints, which is the limit; raise <ucx endpoints="));
    }
  }

  @Test
  void aWorkerIsSharedWhenTheAdapterHasNoOther() throws IOException {
    library.maxWorkers = 1;
    try (var manager = manager(512, 1024, 4)) {
      open(manager, 3);

      assertEquals(List.of(3), library.endpoints());
    }
  }

  @Test
  void retiredWorkersAreReplacedUpToTwiceTheLimit() throws IOException {
    try (var manager = manager(512, 1024, 1)) {
      FabricConnection first = open(manager, 1).getFirst();
      library.workers.getLast().retired = true;
      open(manager, 2);
      library.workers.getLast().retired = true;

      assertEquals(List.of(1, 2), library.endpoints());
      assertTrue(refusal(manager).contains("raise <ucx workers="));
      first.destroy();
      open(manager, 1);
    }
  }

  @Test
  void slotsCountUntilTheLibraryHasDoneWithThem() throws IOException {
    try (var manager = manager(6, 1024, 1)) {
      List<FabricConnection> connections = open(manager, 3);
      library.workers.getFirst().sending = true;
      connections.get(0).destroy();
      assertTrue(refusal(manager).contains("its rings take 8192 KiB"));

      library.workers.getFirst().sending = false;
      connections.get(1).destroy();
      open(manager, 2);
    }
  }

  @Test
  void aBindingThatFailsToLoadIsAnErrorWithItsCause() throws IOException {
    library.broken = new ExceptionInInitializerError(new IllegalStateException("no such symbol"));
    try (var manager = manager(512, 1024, 1)) {
      assertTrue(refusal(manager).contains("no such symbol"));
    }
  }

  @Test
  void aVirtualThreadLeavesTheLibrarysStartToAPlatformThread() throws Exception {
    try (var manager = manager(512, 1024, 1);
        var virtual = Executors.newVirtualThreadPerTaskExecutor()) {
      virtual.submit(() -> open(manager, 1)).get();
      assertEquals(List.of(1), library.endpoints());
    }
  }

  @Test
  void theKernelsCountIsRead() {
    assertEquals(75 << 10, PinnedMemory.parse("VmLck:\t       4 kB\nVmPin:\t      75 kB\n"));
    assertEquals(0, PinnedMemory.parse("Name:\tjava\n"));
  }
}
