package io.weft.support.fabric;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Creates and tracks all connections of one node on one fabric. It assigns them to workers, and
 * enforces the {@link FabricLimits}.
 */
final class FabricConnectionManager implements Closeable {
  /** A second worker only lessens lock contention, so workers leave most memory to the rings. */
  private static final int MEMORY_PER_WORKER_BYTE = 4;

  private final ProgressThreads progress;

  private final String driver;
  private final Fabric fabric;
  private final FabricLimits limits;
  private final LongSupplier pinnedByProcess;

  /** Comes before this, so that callers who wait hold no platform thread. */
  private final Object callingLibrary = new Object();

  // Guarded by this, which comes before a worker's lock.
  private final List<WorkerPoller> workers = new ArrayList<>();
  private long pinnedByOthers;
  private boolean closed;
  private boolean warned;

  /**
   * Takes over {@code fabric}.
   *
   * @param pinnedByProcess measures the bytes that this process has pinned
   */
  FabricConnectionManager(
      String driver, Fabric fabric, FabricLimits limits, LongSupplier pinnedByProcess)
      throws IOException {
    this.driver = driver;
    this.fabric = fabric;
    this.limits = limits;
    this.pinnedByProcess = pinnedByProcess;
    try {
      this.progress = new ProgressThreads();
    } catch (IOException e) {
      fabric.close();
      throw e;
    }
  }

  /** As {@link Fabric#ports}. */
  List<Fabric.Port> ports(Via via, Optional<byte[]> peersAddress) throws IOException {
    return callLibrary(() -> fabric.ports(via, peersAddress));
  }

  /** Creates a connection that is not yet connected, on the first of these ports that opens. */
  FabricConnection open(int ringBytes, Via via, List<Fabric.Port> ports) throws IOException {
    return callLibrary(() -> createEvictingIdle(ringBytes, via, ports));
  }

  /**
   * A library can take seconds to load and to open an adapter. A virtual thread would hold its
   * carrier meanwhile, and with one core stop all others, also those that try the next stack.
   */
  private <T> T callLibrary(Threads.Call<T> call) throws IOException {
    synchronized (callingLibrary) {
      return Threads.callOnPlatformThread(
          "weft-" + driver + "-open", () -> loggingFirstFailure(call));
    }
  }

  private synchronized <T> T loggingFirstFailure(Threads.Call<T> step) throws IOException {
    if (closed) {
      throw new IOException("the node has gone");
    }
    try {
      return step.run();
    } catch (IOException | RuntimeException e) {
      warnOnce(e);
      throw e;
    } catch (LinkageError e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      IOException failure = new IOException("its library cannot be called: " + cause, e);
      warnOnce(failure);
      throw failure;
    }
  }

  private void warnOnce(Exception failure) {
    if (!(failure instanceof NoFabricException) && !warned) {
      warned = true;
      Log.sanitizing("io.weft").warn(driver + " is passed over: " + Text.reason(failure));
    }
  }

  /** Idle connections count against the limits and memlock, so they are evicted on failure. */
  private FabricConnection createEvictingIdle(int ringBytes, Via via, List<Fabric.Port> ports)
      throws IOException {
    try {
      return createOnAny(ringBytes, via, ports);
    } catch (IOException e) {
      if (e instanceof NoFabricException || !dropKept()) {
        throw e;
      }
      return createOnAny(ringBytes, via, ports);
    }
  }

  /** Throws the failure of the best port if all fail. */
  private FabricConnection createOnAny(int ringBytes, Via via, List<Fabric.Port> ports)
      throws IOException {
    List<IOException> failures = new ArrayList<>();
    for (Fabric.Port port : ports) {
      try {
        return create(ringBytes, via, port);
      } catch (IOException e) {
        Log.sanitizing("io.weft").debug(driver + " cannot use " + port.name(), e);
        failures.add(e);
      }
    }
    throw failures.getFirst();
  }

  private boolean dropKept() {
    boolean any = false;
    for (WorkerPoller worker : workers) {
      for (FabricConnection connection : worker.connections()) {
        any |= connection.dropIfKept();
      }
    }
    return any;
  }

  private FabricConnection create(int ringBytes, Via via, Fabric.Port port) throws IOException {
    // A worker that is chosen may close meanwhile. A new one cannot.
    while (true) {
      workers.removeIf(WorkerPoller::isClosed);
      checkEndpoints();
      Optional<FabricConnection> connection = choose(port, 2L * ringBytes).open(ringBytes, via);
      if (connection.isPresent()) {
        return connection.get();
      }
    }
  }

  private void checkEndpoints() throws IOException {
    int count = workers.stream().mapToInt(worker -> worker.connections().size()).sum();
    if (count >= limits.endpoints()) {
      throw new IOException(
          "it has %s endpoints, which is the limit; raise <%s endpoints=\"...\"/> in the site file"
              .formatted(count, driver));
    }
  }

  /** Returns a new worker while the limits allow one, and then the port's least used. */
  private WorkerPoller choose(Fabric.Port port, long newRingBytes) throws IOException {
    long rings = workers.stream().mapToLong(WorkerPoller::ringBytes).sum();
    long library = pinnedByLibrary(rings);
    rings += newRingBytes;
    if (!port.sharesWorkers()) {
      return openWorker(port, rings, library);
    }
    List<WorkerPoller> ofPort =
        workers.stream().filter(worker -> worker.port.name().equals(port.name())).toList();
    List<WorkerPoller> usable = ofPort.stream().filter(worker -> !worker.isRetired()).toList();
    // A retired worker lasts as long as its connections, and is replaced meanwhile.
    boolean mayAdd = usable.size() < limits.workers() && ofPort.size() < 2 * limits.workers();
    if (usable.isEmpty()) {
      if (!mayAdd) {
        throw new IOException(
            "its %s workers take no more connections; raise <%s workers=\"...\"/> in the site file"
                .formatted(ofPort.size(), driver));
      }
      return openWorker(port, rings, library);
    }
    checkMemory(rings, library);
    long withAnother = library + Math.max(port.pinnedBytes(), library / workers.size());
    if (mayAdd
        && withAnother <= limits.memoryBytes() / MEMORY_PER_WORKER_BYTE
        && rings + withAnother <= limits.memoryBytes()) {
      try {
        return openWorker(port, rings, library);
      } catch (IOException theAdapterOrMemlockAllowsNoMore) {
        // The connection shares a worker instead.
      }
    }
    return usable.stream()
        .min(Comparator.comparingInt(worker -> worker.connections().size()))
        .orElseThrow();
  }

  /**
   * Returns the ports' own figures, or what the kernel has counted since there was no worker, if
   * that is more. Libraries pin much of their memory only when it is first used.
   */
  private long pinnedByLibrary(long rings) {
    long pinned = pinnedByProcess.getAsLong();
    pinnedByOthers = workers.isEmpty() ? pinned : Math.min(pinned, pinnedByOthers);
    long declared = workers.stream().mapToLong(worker -> worker.pinnedBytes).sum();
    return Math.max(declared, pinned - pinnedByOthers - rings);
  }

  private WorkerPoller openWorker(Fabric.Port port, long rings, long library) throws IOException {
    checkMemory(rings, library + port.pinnedBytes());
    WorkerPoller worker = new WorkerPoller(port, progress);
    workers.add(worker);
    return worker;
  }

  private void checkMemory(long rings, long library) throws IOException {
    if (rings + library > limits.memoryBytes()) {
      throw new IOException(
          "its rings take %s KiB%s and the limit is %s KiB; raise <%s memory=\"...\"/> in the site file"
              .formatted(
                  rings >> 10,
                  library == 0 ? "" : ", the library pins " + (library >> 10) + " KiB,",
                  limits.memoryBytes() >> 10,
                  driver));
    }
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      workers.forEach(worker -> worker.connections().forEach(FabricConnection::destroy));
      // The progress thread may still be closing a worker whose last connection it has removed.
      workers.forEach(WorkerPoller::awaitUnlocked);
      progress.close();
      fabric.close();
    }
  }
}
