package io.weft.component.rdma;

import static io.weft.component.rdma.VerbsHeader.DEVICE_NAME;
import static io.weft.component.rdma.VerbsHeader.DEVICE_TRANSPORT_TYPE;
import static io.weft.component.rdma.VerbsHeader.IBV_TRANSPORT_IB;

import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.fabric.NoFabricException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Opens the host's adapters and lists their active ports. One that fails affects no other. */
final class ActivePorts implements AutoCloseable {
  /** No event tells of a new adapter. Listing takes a system call for each GID. */
  private static final Duration LIST_AGAIN = Duration.ofSeconds(10);

  // Guarded by this, which comes before an adapter's lock.
  private final Map<String, AdapterContext> adapters = new HashMap<>();
  private List<AdapterPort> ports = List.of();
  private Deadline stale = Deadline.after(Duration.ZERO);

  /** Returns at least one. */
  synchronized List<AdapterPort> list() throws IOException {
    boolean changed = false;
    for (AdapterContext adapter : adapters.values()) {
      changed |= adapter.takePortsChanged();
    }
    if (changed || stale.expired() || ports.isEmpty()) {
      ports = List.of();
      ports = discover();
      stale = Deadline.after(LIST_AGAIN);
    }
    return ports;
  }

  private List<AdapterPort> discover() throws IOException {
    List<AdapterPort> active = new ArrayList<>();
    List<String> failures = new ArrayList<>();
    List<String> otherKinds = new ArrayList<>();
    long list = Verbs.make("ibv_get_device_list", 0);
    try {
      for (long at = list, device; (device = NativeMemory.readWord(at)) != 0; at += Long.BYTES) {
        String name = NativeMemory.readString(DEVICE_NAME.in(device));
        if (DEVICE_TRANSPORT_TYPE.get(device) != IBV_TRANSPORT_IB) {
          otherKinds.add(name);
          continue;
        }
        try {
          active.addAll(AdapterPort.list(open(name, device), failures::add));
        } catch (IOException e) {
          failures.add(name + ": " + Text.reason(e));
          forget(name);
        }
      }
    } finally {
      Verbs.attempt("ibv_free_device_list", list);
    }
    if (adapters.isEmpty() && failures.isEmpty() && !otherKinds.isEmpty()) {
      throw new NoFabricException(
          "no adapter is InfiniBand or RoCE; ofi may serve " + String.join(", ", otherKinds));
    }
    if (active.isEmpty()) {
      throw new IOException(
          adapters.isEmpty() && failures.isEmpty()
              ? "libibverbs finds no adapter; check that its providers are installed and that /dev/infiniband is there"
              : "no port is active; \"ibv_devinfo\" shows their state"
                  + failures.stream().map("; "::concat).collect(Collectors.joining()));
    }
    return List.copyOf(active);
  }

  private AdapterContext open(String name, long device) throws IOException {
    AdapterContext adapter = adapters.get(name);
    if (adapter == null || adapter.hasFailed()) {
      forget(name);
      adapter = new AdapterContext(name, device);
      adapters.put(name, adapter);
    }
    return adapter;
  }

  private void forget(String name) {
    AdapterContext adapter = adapters.remove(name);
    if (adapter != null) {
      adapter.release();
    }
  }

  @Override
  public synchronized void close() {
    adapters.values().forEach(AdapterContext::release);
    adapters.clear();
    ports = List.of();
  }
}
