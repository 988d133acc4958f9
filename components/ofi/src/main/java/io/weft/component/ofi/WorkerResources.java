package io.weft.component.ofi;

import static io.weft.component.ofi.FabricHeader.AV_ATTR;
import static io.weft.component.ofi.FabricHeader.AV_ATTR_COUNT;
import static io.weft.component.ofi.FabricHeader.AV_OPS_INSERT;
import static io.weft.component.ofi.FabricHeader.AV_TABLE;
import static io.weft.component.ofi.FabricHeader.CM_OPS_GETNAME;
import static io.weft.component.ofi.FabricHeader.CQ_ATTR;
import static io.weft.component.ofi.FabricHeader.CQ_ATTR_FORMAT;
import static io.weft.component.ofi.FabricHeader.CQ_ATTR_SIZE;
import static io.weft.component.ofi.FabricHeader.CQ_ATTR_WAIT_OBJ;
import static io.weft.component.ofi.FabricHeader.DOMAIN_ATTR_MR_MODE;
import static io.weft.component.ofi.FabricHeader.DOMAIN_MR;
import static io.weft.component.ofi.FabricHeader.DOMAIN_OPS_AV_OPEN;
import static io.weft.component.ofi.FabricHeader.DOMAIN_OPS_CQ_OPEN;
import static io.weft.component.ofi.FabricHeader.DOMAIN_OPS_ENDPOINT;
import static io.weft.component.ofi.FabricHeader.DOMAIN_TABLE;
import static io.weft.component.ofi.FabricHeader.EP_CM;
import static io.weft.component.ofi.FabricHeader.EP_OPS_CANCEL;
import static io.weft.component.ofi.FabricHeader.EP_TABLE;
import static io.weft.component.ofi.FabricHeader.FABRIC_OPS_DOMAIN;
import static io.weft.component.ofi.FabricHeader.FABRIC_OPS_TRYWAIT;
import static io.weft.component.ofi.FabricHeader.FABRIC_TABLE;
import static io.weft.component.ofi.FabricHeader.FID_OPS_BIND;
import static io.weft.component.ofi.FabricHeader.FID_OPS_CLOSE;
import static io.weft.component.ofi.FabricHeader.FID_OPS_CONTROL;
import static io.weft.component.ofi.FabricHeader.FI_CQ_FORMAT_TAGGED;
import static io.weft.component.ofi.FabricHeader.FI_ENABLE;
import static io.weft.component.ofi.FabricHeader.FI_ENOSYS;
import static io.weft.component.ofi.FabricHeader.FI_GETWAIT;
import static io.weft.component.ofi.FabricHeader.FI_MR_ENDPOINT;
import static io.weft.component.ofi.FabricHeader.FI_MR_LOCAL;
import static io.weft.component.ofi.FabricHeader.FI_RECV;
import static io.weft.component.ofi.FabricHeader.FI_SEND;
import static io.weft.component.ofi.FabricHeader.FI_WAIT_FD;
import static io.weft.component.ofi.FabricHeader.FI_WAIT_NONE;
import static io.weft.component.ofi.FabricHeader.INFO_DOMAIN_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_FABRIC_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_RX_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_TX_ATTR;
import static io.weft.component.ofi.FabricHeader.MR_MEM_DESC;
import static io.weft.component.ofi.FabricHeader.MR_OPS_REG;
import static io.weft.component.ofi.FabricHeader.RX_SIZE;
import static io.weft.component.ofi.FabricHeader.TX_SIZE;

import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.log.Log;
import io.weft.support.fabric.FabricWorker;
import io.weft.support.fabric.Slots;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;

/**
 * The libfabric objects of one worker: fabric, domain, address vector, completion queue, endpoint
 * and memory regions. No other worker uses them, so none needs a lock.
 */
final class WorkerResources implements AutoCloseable {
  /** A memory region, and what sends and receives pass along with its addresses. */
  record Registration(long region, long descriptor) {
    /** For a provider that takes any memory. */
    static final Registration NONE = new Registration(0, 0);

    boolean isEmpty() {
      return region == 0;
    }
  }

  private static final Log LOG = Log.sanitizing("io.weft");

  /** Of each queue, for a connection: the slots, and room for the notes between them. */
  private static final int DEPTH = 64;

  private final CleanupStack cleanup = new CleanupStack();
  final NativeMemory memory = cleanup.own(new NativeMemory());
  private final long result = memory.word();
  private final long waitList = memory.word();
  private final long nameBuffer = memory.allocate(OfiAddress.MAX_NAME_BYTES);
  private final Set<Long> regions = new HashSet<>();
  private final Map<String, Long> peers = new HashMap<>();

  private final long registrationMode;
  private final long fabric;
  private final long domain;
  private final long addresses;
  private final byte[] name;
  final long completions;
  final long endpoint;
  final int descriptor;

  WorkerResources(ProviderInfo provider, int connections) throws IOException {
    try {
      long info = Libfabric.copyInfo(provider.info(), cleanup);
      // A provider's own sizes are for thousands of peers.
      long depth = (long) DEPTH * connections;
      TX_SIZE.set(INFO_TX_ATTR.get(info), Math.min(depth, provider.queueDepth()));
      RX_SIZE.set(INFO_RX_ATTR.get(info), Math.min(depth, provider.queueDepth()));
      registrationMode = DOMAIN_ATTR_MR_MODE.get(INFO_DOMAIN_ATTR.get(info));
      fabric =
          own("fi_fabric", Libfabric.LIBRARY.function("fi_fabric"), INFO_FABRIC_ATTR.get(info));
      domain = own("fi_domain", FABRIC_OPS_DOMAIN.function(FABRIC_TABLE.get(fabric)), fabric, info);
      long table = DOMAIN_TABLE.get(domain);
      long addressAttr = memory.allocate(AV_ATTR);
      AV_ATTR_COUNT.set(addressAttr, connections);
      addresses = own("fi_av_open", DOMAIN_OPS_AV_OPEN.function(table), domain, addressAttr);
      completions = openQueue(2 * depth);
      descriptor = descriptorOf(completions);
      NativeMemory.writeWord(waitList, completions);
      // Closing the endpoint ends the use of a region, but one that is bound to it must go first.
      boolean bound = (registrationMode & FI_MR_ENDPOINT) != 0;
      if (!bound) {
        cleanup.add(this::closeRegions);
      }
      endpoint = own("fi_endpoint", DOMAIN_OPS_ENDPOINT.function(table), domain, info);
      if (bound) {
        cleanup.add(this::closeRegions);
      }
      bind(endpoint, addresses, 0);
      bind(endpoint, completions, FI_SEND | FI_RECV);
      enable(endpoint);
      name = ownName();
    } catch (IOException | RuntimeException e) {
      cleanup.close();
      throw e;
    }
  }

  /** Calls a function whose last arguments are the place for its result and an unused context. */
  private long make(String call, Function function, long... first) throws IOException {
    long[] arguments = Arrays.copyOf(first, first.length + 2);
    arguments[first.length] = result;
    Libfabric.run(call, function, arguments);
    return NativeMemory.readWord(result);
  }

  private long own(String call, Function function, long... first) throws IOException {
    long object = make(call, function, first);
    cleanup.add(() -> close(object));
    return object;
  }

  private long openQueue(long size) throws IOException {
    try {
      return openQueue(size, canWait() ? FI_WAIT_FD : FI_WAIT_NONE);
    } catch (IOException thisProviderCanOnlyBePolled) {
      return openQueue(size, FI_WAIT_NONE);
    }
  }

  private long openQueue(long size, int waitObject) throws IOException {
    long attr = memory.allocate(CQ_ATTR);
    CQ_ATTR_SIZE.set(attr, size);
    CQ_ATTR_FORMAT.set(attr, FI_CQ_FORMAT_TAGGED);
    CQ_ATTR_WAIT_OBJ.set(attr, waitObject);
    return own("fi_cq_open", DOMAIN_OPS_CQ_OPEN.function(DOMAIN_TABLE.get(domain)), domain, attr);
  }

  /** In opx this function is a null pointer. */
  private boolean canWait() {
    return FABRIC_OPS_TRYWAIT.get(FABRIC_TABLE.get(fabric)) != 0;
  }

  /** A provider may accept a wait object, and still not hand out its descriptor. */
  private int descriptorOf(long queue) {
    Function control = Libfabric.method(FID_OPS_CONTROL, queue);
    NativeMemory.writeWord(result, FabricWorker.NO_DESCRIPTOR);
    return canWait() && (int) Libfabric.call(control, queue, FI_GETWAIT, result) == 0
        ? (int) NativeMemory.readWord(result)
        : FabricWorker.NO_DESCRIPTOR;
  }

  /** Returns whether the descriptor will show the next completion. */
  boolean tryWait() throws IOException {
    Function tryWait = FABRIC_OPS_TRYWAIT.function(FABRIC_TABLE.get(fabric));
    int status = (int) tryWait.call(fabric, waitList, 1);
    return status != -FI_ENOSYS && Libfabric.accepted(status);
  }

  private byte[] ownName() throws IOException {
    NativeMemory.writeWord(result, OfiAddress.MAX_NAME_BYTES);
    Function getName = CM_OPS_GETNAME.function(EP_CM.get(endpoint));
    Libfabric.run("fi_getname", getName, endpoint, nameBuffer, result);
    return NativeMemory.read(nameBuffer, NativeMemory.readWord(result));
  }

  byte[] name() {
    return name;
  }

  /** Returns the provider's number for a peer's endpoint. Not all take a name twice. */
  long resolve(byte[] peersName) throws IOException {
    String key = HexFormat.of().formatHex(peersName);
    Long known = peers.get(key);
    if (known != null) {
      return known;
    }
    NativeMemory.write(nameBuffer, Arrays.copyOf(peersName, OfiAddress.MAX_NAME_BYTES));
    Function insert = AV_OPS_INSERT.function(AV_TABLE.get(addresses));
    if ((int) Libfabric.call(insert, addresses, nameBuffer, 1, result) != 1) {
      throw new IOException("fi_av_insert refused the peer's address");
    }
    peers.put(key, NativeMemory.readWord(result));
    return NativeMemory.readWord(result);
  }

  /** Registers both rings, if the provider needs that, under a key that no other region has. */
  Registration register(Slots slots, int key) throws IOException {
    if ((registrationMode & FI_MR_LOCAL) == 0) {
      return Registration.NONE;
    }
    Function register = MR_OPS_REG.function(DOMAIN_MR.get(domain));
    long bytes = 2L * slots.ringBytes();
    long access = FI_SEND | FI_RECV;
    long region = make("fi_mr_reg", register, domain, slots.outgoing(0), bytes, access, 0, key, 0);
    try {
      if ((registrationMode & FI_MR_ENDPOINT) != 0) {
        bind(region, endpoint, 0);
        enable(region);
      }
    } catch (IOException e) {
      close(region);
      throw e;
    }
    regions.add(region);
    return new Registration(region, MR_MEM_DESC.get(region));
  }

  void deregister(Registration registration) {
    if (regions.remove(registration.region)) {
      close(registration.region);
    }
  }

  private void closeRegions() {
    regions.forEach(WorkerResources::close);
    regions.clear();
  }

  /** Asks for an operation to end early. Either way its context comes back in a completion. */
  void cancel(long context) {
    EP_OPS_CANCEL.function(EP_TABLE.get(endpoint)).call(endpoint, context);
  }

  private static void bind(long object, long other, long flags) throws IOException {
    Libfabric.run("fi_bind", Libfabric.method(FID_OPS_BIND, object), object, other, flags);
  }

  private static void enable(long object) throws IOException {
    Libfabric.run("fi_enable", Libfabric.method(FID_OPS_CONTROL, object), object, FI_ENABLE, 0);
  }

  private static void close(long object) {
    try {
      Libfabric.run("fi_close", Libfabric.method(FID_OPS_CLOSE, object), object);
    } catch (IOException e) {
      LOG.debug("libfabric keeps an object", e);
    }
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
