package io.weft.component.rdma;

import io.weft.internal.fabric.AdapterOrder;
import io.weft.internal.fabric.RdmaAdapters;
import io.weft.spi.Host;
import io.weft.spi.Values;
import io.weft.support.fabric.DedicatedEndpoint;
import io.weft.support.fabric.Fabric;
import io.weft.support.fabric.FabricWorker;
import io.weft.support.fabric.NoFabricException;
import io.weft.support.fabric.Via;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Ranks the ports that one node may use. */
final class RdmaFabric implements Fabric {
  private static final Comparator<AdapterPort> BEST_FIRST =
      Comparator.comparingInt((AdapterPort port) -> -port.rate())
          .thenComparing(AdapterPort::roce)
          .thenComparingInt(port -> -port.gid().rank());

  private final Host host;
  private final ActivePorts active = new ActivePorts();
  private final AdapterOrder order = AdapterOrder.ofThisProcess();

  RdmaFabric(Host host) {
    this.host = host;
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
    List<AdapterPort> usable = order.sort(narrow(active.list()), BEST_FIRST, AdapterPort::name);
    if (peersAddress.isPresent()) {
      usable = matching(usable, QueuePairAddress.decode(peersAddress.get()));
    }
    return usable.stream().<Port>map(RdmaPort::new).toList();
  }

  /** Separate fabrics often have one subnet prefix, and ports of one name are usually on one. */
  private static List<AdapterPort> matching(List<AdapterPort> usable, QueuePairAddress peer)
      throws IOException {
    List<AdapterPort> matching =
        usable.stream()
            .filter(own -> own.roce() == peer.roce() && own.gid().routable() == peer.routable())
            .sorted(
                Comparator.comparingInt((AdapterPort own) -> -nearness(own, peer))
                    .thenComparing(own -> !own.name().equals(peer.port())))
            .toList();
    if (matching.isEmpty()) {
      throw new NoFabricException(
          "the two ends have ports of different kinds; here there is " + usable);
    }
    return matching;
  }

  /** On InfiniBand only the first half of a GID names the subnet. */
  private static int nearness(AdapterPort own, QueuePairAddress peer) {
    int bits = RdmaAdapters.sharedBits(own.gid().bytes(), peer.gid());
    return own.gid().routable() ? bits : Math.min(bits, Long.SIZE);
  }

  private List<AdapterPort> narrow(List<AdapterPort> ports) throws IOException {
    List<AdapterPort> chosen = ports.stream().filter(this::isNamed).toList();
    if (chosen.isEmpty()) {
      throw new IOException("the device and gid of the site file match none of " + ports);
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
    return (device.equals(port.name()) || device.equals(port.adapter().name()))
        && gid == port.gid().index();
  }

  private boolean isAllowed(AdapterPort port) throws IOException {
    Optional<InetAddress> address = port.gid().address();
    return (address.isPresent() && host.interfacesLimited())
        ? host.addresses().contains(address.get())
        : RdmaAdapters.allows(host, port.adapter().name());
  }

  @Override
  public void close() {
    active.close();
  }
}
