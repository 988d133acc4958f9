package io.weft.support.fabric;

import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Creates and tracks all connections of one node on one fabric, and enforces the limit on the
 * memory of their rings.
 */
final class FabricConnectionManager implements Closeable {
  private final ProgressThreads progress;

  private final String driver;
  private final Fabric fabric;
  private final long limitBytes;
  private final Set<FabricConnection> connections = ConcurrentHashMap.newKeySet();
  private final AtomicLong usedBytes = new AtomicLong();

  // Guarded by this, which comes before a connection's lock.
  private boolean closed;
  private boolean warned;

  FabricConnectionManager(String driver, Fabric fabric, long limitBytes) throws IOException {
    this.driver = driver;
    this.fabric = fabric;
    this.limitBytes = limitBytes;
    try {
      this.progress = new ProgressThreads();
    } catch (IOException e) {
      fabric.close();
      throw e;
    }
  }

  /** Creates a connection that is not yet connected. The first local failure is also logged. */
  synchronized FabricConnection open(int ringBytes, Via via, Optional<byte[]> peersAddress)
      throws IOException {
    if (closed) {
      throw new IOException("the node has gone");
    }
    try {
      return createEvictingIdle(ringBytes, via, peersAddress);
    } catch (IOException | RuntimeException e) {
      if (!(e instanceof NoFabricException) && !warned) {
        warned = true;
        Log.sanitizing("io.weft").warn(driver + " is passed over: " + Text.reason(e));
      }
      throw e;
    }
  }

  /**
   * Idle connections count against the memory limit and memlock, so they are evicted on failure.
   */
  private FabricConnection createEvictingIdle(int ringBytes, Via via, Optional<byte[]> peersAddress)
      throws IOException {
    try {
      return create(ringBytes, via, peersAddress);
    } catch (IOException e) {
      if (e instanceof NoFabricException || !dropKept()) {
        throw e;
      }
      return create(ringBytes, via, peersAddress);
    }
  }

  private boolean dropKept() {
    boolean any = false;
    for (FabricConnection connection : connections) {
      any |= connection.dropIfKept();
    }
    return any;
  }

  private FabricConnection create(int ringBytes, Via via, Optional<byte[]> peersAddress)
      throws IOException {
    if (usedBytes.get() + 2L * ringBytes > limitBytes) {
      throw new IOException(
          "its rings take %s KiB and the limit is %s KiB; raise <%s memory=\"...\"/> in the site file"
              .formatted((usedBytes.get() + 2L * ringBytes) >> 10, limitBytes >> 10, driver));
    }
    Slots slots = new Slots(ringBytes);
    try {
      FabricConnection connection =
          new FabricConnection(
              slots, via, fabric.open(slots, via, peersAddress), progress, this::forget);
      usedBytes.addAndGet(2L * ringBytes);
      connections.add(connection);
      return connection;
    } catch (IOException | RuntimeException e) {
      slots.free(false);
      throw e;
    }
  }

  private void forget(FabricConnection connection) {
    connections.remove(connection);
    usedBytes.addAndGet(-2L * connection.slots.ringBytes());
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      connections.forEach(FabricConnection::destroy);
      progress.close();
      fabric.close();
    }
  }
}
