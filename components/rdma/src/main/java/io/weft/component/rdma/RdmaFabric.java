package io.weft.component.rdma;

import static io.weft.component.rdma.VerbsHeader.DEVICE_NAME;
import static io.weft.component.rdma.VerbsHeader.DEVICE_TRANSPORT_TYPE;
import static io.weft.component.rdma.VerbsHeader.IBV_TRANSPORT_IB;

import io.weft.component.rdma.AdapterPort.Device;
import io.weft.internal.fabric.RdmaAdapters;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Values;
import io.weft.support.fabric.DedicatedEndpoint;
import io.weft.support.fabric.Fabric;
import io.weft.support.fabric.FabricWorker;
import io.weft.support.fabric.NoFabricException;
import io.weft.support.fabric.Via;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Opens one node's RDMA adapters, and picks a port for each queue pair. */
final class RdmaFabric implements Fabric {

  /** Ports come up, and addresses change. Listing them takes a system call for each GID. */
  private static final Duration LIST_AGAIN = Duration.ofSeconds(10);

  private static final Comparator<AdapterPort> BEST_LAST =
      Comparator.comparingInt(AdapterPort::rate)
          .thenComparing(AdapterPort::roce, Comparator.reverseOrder())
          .thenComparingInt(port -> port.gid().rank());

  private final Host host;
  private final List<Device> devices = new ArrayList<>();
  private final CleanupStack cleanup = new CleanupStack();
  private final List<String> openFailures = new ArrayList<>();

  // Guarded by this.
  private List<AdapterPort> ports = List.of();
  private Deadline stale = Deadline.after(Duration.ZERO);

  RdmaFabric(Host host) throws IOException {
    this.host = host;
    long list = Verbs.make("ibv_get_device_list", 0);
    try {
      for (long at = list, device; (device = NativeMemory.readWord(at)) != 0; at += Long.BYTES) {
        String name = NativeMemory.readString(DEVICE_NAME.in(device));
        try {
          open(name, device);
        } catch (IOException e) {
          openFailures.add(name + ": " + Text.reason(e));
        }
      }
    } finally {
      Verbs.attempt("ibv_free_device_list", list);
    }
  }

  private void open(String name, long device) throws IOException {
    if (DEVICE_TRANSPORT_TYPE.get(device) != IBV_TRANSPORT_IB) {
      throw new IOException("it is neither InfiniBand nor RoCE; ofi may serve it");
    }
    long context = Verbs.make("ibv_open_device", device);
    cleanup.add(() -> Verbs.run("ibv_close_device", context));
    long domain = Verbs.make("ibv_alloc_pd", context);
    cleanup.add(() -> Verbs.run("ibv_dealloc_pd", domain));
    devices.add(new Device(name, context, domain));
  }

  private record RdmaPort(AdapterPort port) implements Port {
    @Override
    public String name() {
      return port.toString();
    }

    @Override
    public FabricWorker openWorker() {
      return DedicatedEndpoint.worker(slots -> new QueuePair(port, slots));
    }
  }

  @Override
  public List<Port> ports(Via via, Optional<byte[]> peersAddress) throws IOException {
    List<AdapterPort> usable = usablePorts();
    if (peersAddress.isEmpty()) {
      return List.of(new RdmaPort(Collections.max(usable, BEST_LAST)));
    }
    QueuePairAddress peer = QueuePairAddress.decode(peersAddress.get());
    AdapterPort port =
        usable.stream()
            .filter(own -> own.roce() == peer.roce() && own.gid().routable() == peer.routable())
            .max(
                Comparator.comparingInt((AdapterPort own) -> nearness(own, peer))
                    .thenComparing(BEST_LAST))
            .orElseThrow(
                () ->
                    new IOException(
                        "the two ends have ports of different kinds; here there is " + usable));
    return List.of(new RdmaPort(port));
  }

  /** On InfiniBand only the first half of a GID names the subnet. */
  private static int nearness(AdapterPort own, QueuePairAddress peer) {
    int bits = RdmaAdapters.sharedBits(own.gid().bytes(), peer.gid());
    return own.gid().routable() ? bits : Math.min(bits, Long.SIZE);
  }

  private synchronized List<AdapterPort> usablePorts() throws IOException {
    if (stale.expired() || ports.isEmpty()) {
      List<AdapterPort> active = new ArrayList<>();
      for (Device device : devices) {
        active.addAll(AdapterPort.list(device));
      }
      ports = narrow(active);
      stale = Deadline.after(LIST_AGAIN);
    }
    return ports;
  }

  private List<AdapterPort> narrow(List<AdapterPort> active) throws IOException {
    if (active.isEmpty()) {
      throw new IOException(
          devices.isEmpty() && openFailures.isEmpty()
              ? "libibverbs finds no adapter; check that its providers are installed and that /dev/infiniband is there"
              : "no port is active; \"ibv_devinfo\" shows their state"
                  + openFailures.stream().map("; "::concat).collect(Collectors.joining()));
    }
    List<AdapterPort> chosen = active.stream().filter(this::isNamed).toList();
    if (chosen.isEmpty()) {
      throw new IOException("the device and gid of the site file match none of " + active);
    }
    List<AdapterPort> allowed = new ArrayList<>();
    for (AdapterPort port : chosen) {
      if (isAllowed(port)) {
        allowed.add(port);
      }
    }
    if (allowed.isEmpty()) {
      throw new NoFabricException("no port is among the interfaces that this node may use");
    }
    return allowed;
  }

  private boolean isNamed(AdapterPort port) {
    Values settings = host.settings();
    String device = settings.find("device").orElse(port.name());
    int gid = settings.find("gid").map(Integer::parseInt).orElse(port.gid().index());
    return (device.equals(port.name()) || device.equals(port.device().name()))
        && gid == port.gid().index();
  }

  private boolean isAllowed(AdapterPort port) throws IOException {
    Optional<InetAddress> address = port.gid().address();
    return (address.isPresent() && host.interfacesLimited())
        ? host.addresses().contains(address.get())
        : RdmaAdapters.allows(host, port.device().name());
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
