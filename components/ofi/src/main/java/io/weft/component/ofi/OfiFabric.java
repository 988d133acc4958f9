package io.weft.component.ofi;

import static io.weft.component.ofi.FabricHeader.DOMAIN_ATTR_MR_MODE;
import static io.weft.component.ofi.FabricHeader.DOMAIN_ATTR_RESOURCE_MGMT;
import static io.weft.component.ofi.FabricHeader.DOMAIN_ATTR_THREADING;
import static io.weft.component.ofi.FabricHeader.EP_ATTR_TYPE;
import static io.weft.component.ofi.FabricHeader.FI_CONTEXT;
import static io.weft.component.ofi.FabricHeader.FI_CONTEXT2;
import static io.weft.component.ofi.FabricHeader.FI_ENODATA;
import static io.weft.component.ofi.FabricHeader.FI_EP_RDM;
import static io.weft.component.ofi.FabricHeader.FI_MR_ALLOCATED;
import static io.weft.component.ofi.FabricHeader.FI_MR_ENDPOINT;
import static io.weft.component.ofi.FabricHeader.FI_MR_LOCAL;
import static io.weft.component.ofi.FabricHeader.FI_MR_PROV_KEY;
import static io.weft.component.ofi.FabricHeader.FI_MR_VIRT_ADDR;
import static io.weft.component.ofi.FabricHeader.FI_ORDER_SAS;
import static io.weft.component.ofi.FabricHeader.FI_RM_ENABLED;
import static io.weft.component.ofi.FabricHeader.FI_TAGGED;
import static io.weft.component.ofi.FabricHeader.FI_THREAD_DOMAIN;
import static io.weft.component.ofi.FabricHeader.INFO_CAPS;
import static io.weft.component.ofi.FabricHeader.INFO_DOMAIN_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_EP_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_MODE;
import static io.weft.component.ofi.FabricHeader.INFO_NEXT;
import static io.weft.component.ofi.FabricHeader.INFO_RX_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_TX_ATTR;
import static io.weft.component.ofi.FabricHeader.RX_MSG_ORDER;
import static io.weft.component.ofi.FabricHeader.TX_MSG_ORDER;

import io.weft.internal.fabric.AdapterOrder;
import io.weft.internal.fabric.RdmaAdapters;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.spi.Host;
import io.weft.support.fabric.Fabric;
import io.weft.support.fabric.FabricWorker;
import io.weft.support.fabric.NoFabricException;
import io.weft.support.fabric.Via;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Discovers the libfabric providers that one node may use, and ranks them. */
final class OfiFabric implements Fabric {
  /** Version 1.9, from 2019, has all that is used here. */
  private static final int API_VERSION = 1 << 16 | 9;

  /** Hardware, then what reaches other hosts. */
  private static final Comparator<ProviderInfo> BEST_FIRST =
      Comparator.comparing(ProviderInfo::via)
          .thenComparing(provider -> provider.via() == Via.TCP && !provider.core().equals("tcp"))
          .thenComparing(
              provider -> provider.address().filter(InetAddress::isLoopbackAddress).isPresent());

  private final Host host;
  private final AdapterOrder order = AdapterOrder.ofThisProcess();

  // Guarded by this.
  private final CleanupStack cleanup = new CleanupStack();
  private @Nullable List<ProviderInfo> providers;

  OfiFabric(Host host) {
    this.host = host;
  }

  private record OfiPort(ProviderInfo provider) implements Port {
    @Override
    public String name() {
      return provider.toString();
    }

    @Override
    public FabricWorker openWorker() throws IOException {
      return new OfiWorker(provider);
    }

    @Override
    public boolean sharesWorkers() {
      return provider.isShared();
    }

    @Override
    public long pinnedBytes() {
      return provider.core().equals("cxi") ? Slingshot.pinnedBytes() : 0;
    }
  }

  @Override
  public synchronized List<Port> ports(Via via, Optional<byte[]> peersAddress) throws IOException {
    if (via == Via.FABRIC && RdmaAdapters.all().isEmpty()) {
      throw new NoFabricException("this host has no fabric adapter; via=tcp needs none");
    }
    List<ProviderInfo> usable = usable(via);
    if (peersAddress.isPresent()) {
      usable = matching(usable, OfiAddress.decode(peersAddress.get()));
    }
    return usable.stream().<Port>map(OfiPort::new).toList();
  }

  /** Adapters of one name are usually cabled to the same switches. */
  private static List<ProviderInfo> matching(List<ProviderInfo> usable, OfiAddress peer)
      throws IOException {
    List<ProviderInfo> matching =
        usable.stream()
            .filter(own -> own.protocol().equals(peer.provider()))
            .filter(own -> own.addressBytes().length == peer.ip().length)
            .sorted(
                Comparator.comparingInt(
                        (ProviderInfo own) ->
                            -RdmaAdapters.sharedBits(own.addressBytes(), peer.ip()))
                    .thenComparing(own -> !own.domain().equals(peer.domain())))
            .toList();
    if (matching.isEmpty()) {
      throw new NoFabricException(
          "one end chose %s, and the other has only %s"
              .formatted(
                  peer.provider(),
                  usable.stream().map(ProviderInfo::protocol).distinct().toList()));
    }
    return matching;
  }

  private List<ProviderInfo> usable(Via via) throws IOException {
    if (providers == null) {
      providers = discover();
    }
    List<ProviderInfo> usable = new ArrayList<>();
    for (ProviderInfo provider : providers) {
      if ((via == Via.ANY || via == provider.via()) && isAllowed(provider)) {
        usable.add(provider);
      }
    }
    if (usable.isEmpty()) {
      throw new NoFabricException(
          "none of libfabric's providers suits via=%s, the site file and this node's interfaces; it has %s"
              .formatted(via.word(), names(providers)));
    }
    // Ranks are spread over adapters, but not over network interfaces, which lead to other
    // networks.
    List<String> libfabricsOrder = usable.stream().map(ProviderInfo::provider).toList();
    return order.sort(
        usable,
        BEST_FIRST
            .thenComparingInt(own -> libfabricsOrder.indexOf(own.provider()))
            .thenComparingInt(own -> -own.gigabits()),
        own -> own.via() == Via.FABRIC ? own.adapter().orElse(own.domain()) : "");
  }

  private static List<String> names(List<ProviderInfo> some) {
    return some.stream().map(ProviderInfo::toString).distinct().toList();
  }

  private boolean isAllowed(ProviderInfo provider) throws IOException {
    if (!host.settings().find("device").orElse(provider.domain()).equals(provider.domain())) {
      return false;
    }
    return provider.address().isPresent()
        ? host.addresses().contains(provider.address().get())
        : RdmaAdapters.allows(host, provider.adapter().orElse(provider.domain()));
  }

  private List<ProviderInfo> discover() throws IOException {
    var freeInfo = Libfabric.LIBRARY.function("fi_freeinfo");
    try (CleanupStack scratch = new CleanupStack()) {
      long result = scratch.own(new NativeMemory()).word();
      long hints = Libfabric.copyInfo(0, scratch);
      describeNeeds(hints);
      var getInfo = Libfabric.LIBRARY.function("fi_getinfo");
      int status = (int) Libfabric.call(getInfo, API_VERSION, 0, 0, 0, hints, result);
      Libfabric.check("fi_getinfo", status == -FI_ENODATA ? 0 : status);
      long first = NativeMemory.readWord(result);
      cleanup.add(() -> freeInfo.call(first));
      // A provider lists a domain several times, with its preferred attributes first.
      Map<String, ProviderInfo> found = new LinkedHashMap<>();
      for (long info = first; info != 0; info = INFO_NEXT.get(info)) {
        ProviderInfo provider = ProviderInfo.read(info);
        // A process that is killed while it holds a lock of such a provider makes its peer spin.
        if (provider.via() != Via.SHM) {
          found.putIfAbsent(provider.toString(), provider);
        }
      }
      return List.copyOf(found.values());
    }
  }

  private static void describeNeeds(long hints) {
    INFO_CAPS.set(hints, FI_TAGGED);
    INFO_MODE.set(hints, FI_CONTEXT | FI_CONTEXT2);
    EP_ATTR_TYPE.set(INFO_EP_ATTR.get(hints), FI_EP_RDM);
    TX_MSG_ORDER.set(INFO_TX_ATTR.get(hints), FI_ORDER_SAS);
    RX_MSG_ORDER.set(INFO_RX_ATTR.get(hints), FI_ORDER_SAS);
    long domain = INFO_DOMAIN_ATTR.get(hints);
    // Each worker has a domain of its own, so the provider needs no locks.
    DOMAIN_ATTR_THREADING.set(domain, FI_THREAD_DOMAIN);
    DOMAIN_ATTR_RESOURCE_MGMT.set(domain, FI_RM_ENABLED);
    DOMAIN_ATTR_MR_MODE.set(
        domain, FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT);
  }

  @Override
  public synchronized void close() {
    cleanup.close();
  }
}
