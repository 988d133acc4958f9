package io.weft.component.ucx;

import static io.weft.component.ucx.UcpHeader.PARAMS;
import static io.weft.component.ucx.UcpHeader.PARAMS_FEATURES;
import static io.weft.component.ucx.UcpHeader.PARAMS_MASK;
import static io.weft.component.ucx.UcpHeader.PARAMS_MT_WORKERS_SHARED;
import static io.weft.component.ucx.UcpHeader.UCP_FEATURE_TAG;
import static io.weft.component.ucx.UcpHeader.UCP_FEATURE_WAKEUP;
import static io.weft.component.ucx.UcpHeader.UCP_PARAM_FIELD_FEATURES;
import static io.weft.component.ucx.UcpHeader.UCP_PARAM_FIELD_MT_WORKERS_SHARED;

import io.weft.internal.fabric.RdmaAdapters;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.spi.Host;
import io.weft.support.fabric.Fabric;
import io.weft.support.fabric.NoFabricException;
import io.weft.support.fabric.Via;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The UCP contexts of one node: one for each {@link Via} that an assembly has named. */
final class UcxFabric implements Fabric {
  private final Host host;

  // Guarded by this.
  private final Map<Via, UcxContext> contexts = new EnumMap<>(Via.class);
  private final CleanupStack cleanup = new CleanupStack();

  UcxFabric(Host host) {
    this.host = host;
  }

  @Override
  public synchronized List<Port> ports(Via via, Optional<byte[]> peersAddress) throws IOException {
    UcxContext context = contexts.get(via);
    if (context == null) {
      context = initialize(via);
      contexts.put(via, context);
    }
    return List.of(context);
  }

  private UcxContext initialize(Via via) throws IOException {
    List<String> ports = allowedPorts();
    if (via == Via.FABRIC && ports.isEmpty()) {
      throw new NoFabricException(
          "there is no fabric adapter that this node may use; via=tcp and via=shm need none");
    }
    Map<String, String> options = options(via, ports);
    Ucp ucp = new Ucp();
    try (CleanupStack scratch = new CleanupStack()) {
      NativeMemory memory = scratch.own(new NativeMemory());
      long result = memory.word();
      ucp.setUp("ucp_config_read", 0, 0, result);
      long config = NativeMemory.readWord(result);
      scratch.add(() -> ucp.call("ucp_config_release", config));
      for (var option : options.entrySet()) {
        long name = memory.string(option.getKey());
        ucp.run("ucp_config_modify", config, name, memory.string(option.getValue()));
      }
      long params = memory.allocate(PARAMS);
      PARAMS_MASK.set(params, UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED);
      PARAMS_FEATURES.set(params, UCP_FEATURE_TAG | UCP_FEATURE_WAKEUP);
      PARAMS_MT_WORKERS_SHARED.set(params, 1);
      long failureHandler = Ucp.newFailureHandler(cleanup);
      ucp.setUp("ucp_init_version", 1, 13, params, config, result);
      long handle = NativeMemory.readWord(result);
      cleanup.add(() -> ucp.call("ucp_cleanup", handle));
      String name =
          "UCX "
              + NativeMemory.readString(ucp.call("ucp_get_version_string"))
              + " via "
              + via.word();
      return new UcxContext(
          ucp,
          handle,
          failureHandler,
          name,
          via == Via.ANY || via == Via.TCP ? host.addresses() : List.of(),
          via == Via.ANY || via == Via.FABRIC ? ports.size() : 0);
    }
  }

  private List<String> allowedPorts() throws IOException {
    List<String> ports = new ArrayList<>();
    for (String adapter : RdmaAdapters.names()) {
      if (RdmaAdapters.allows(host, adapter)) {
        ports.addAll(RdmaAdapters.ports(adapter));
      }
    }
    return ports;
  }

  /** Returns what takes the place of the {@code UCX_} variables of those names. */
  private Map<String, String> options(Via via, List<String> ports) throws IOException {
    Map<String, String> options = new LinkedHashMap<>();
    // Heartbeats do this job. With a lane for it, UCX 1.13 fails an assertion, and so ends the
    // process, when an endpoint on InfiniBand or RoCE is closed before its peer has answered.
    options.put("KEEPALIVE_INTERVAL", "inf");
    switch (via) {
      case ANY -> {}
      case FABRIC -> options.put("TLS", "^tcp,sm,self");
      case TCP -> options.put("TLS", "tcp");
      case SHM -> options.put("TLS", "sm");
    }
    if (host.interfacesLimited() && via != Via.SHM) {
      List<String> devices = new ArrayList<>(via == Via.TCP ? List.of() : ports);
      devices.addAll(via == Via.FABRIC ? Set.of() : RdmaAdapters.interfaces(host).keySet());
      options.put("NET_DEVICES", String.join(",", devices));
    }
    return options;
  }

  @Override
  public synchronized void close() {
    cleanup.close();
  }
}
