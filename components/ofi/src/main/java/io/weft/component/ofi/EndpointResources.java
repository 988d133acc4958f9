package io.weft.component.ofi;

import static io.weft.component.ofi.FabricHeader.AV_ATTR;
import static io.weft.component.ofi.FabricHeader.AV_ATTR_COUNT;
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
import static io.weft.component.ofi.FabricHeader.FABRIC_OPS_DOMAIN;
import static io.weft.component.ofi.FabricHeader.FABRIC_TABLE;
import static io.weft.component.ofi.FabricHeader.FID_OPS_BIND;
import static io.weft.component.ofi.FabricHeader.FID_OPS_CLOSE;
import static io.weft.component.ofi.FabricHeader.FID_OPS_CONTROL;
import static io.weft.component.ofi.FabricHeader.FI_CQ_FORMAT_TAGGED;
import static io.weft.component.ofi.FabricHeader.FI_ENABLE;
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
import io.weft.support.fabric.FabricWorker;
import io.weft.support.fabric.Slots;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.util.Arrays;
import java.util.OptionalLong;

/**
 * The libfabric objects of one endpoint: fabric, domain, address vector, completion queue and
 * memory region. None is shared, so none needs a lock.
 */
final class EndpointResources implements AutoCloseable {
  /** Of each queue: the slots, and room for the notes between them. */
  private static final int DEPTH = 64;

  private final CleanupStack cleanup = new CleanupStack();
  final NativeMemory memory = cleanup.own(new NativeMemory());
  private final long result = memory.word();

  final long fabric;
  final long addresses;
  final long completions;
  final long endpoint;
  final int descriptor;

  /** What sends and receives pass along with the slots' addresses. */
  final long registration;

  EndpointResources(long info, Slots slots) throws IOException {
    try {
      // A provider's own sizes are for thousands of peers.
      TX_SIZE.set(INFO_TX_ATTR.get(info), Math.min(DEPTH, TX_SIZE.get(INFO_TX_ATTR.get(info))));
      RX_SIZE.set(INFO_RX_ATTR.get(info), Math.min(DEPTH, RX_SIZE.get(INFO_RX_ATTR.get(info))));
      fabric =
          make("fi_fabric", Libfabric.LIBRARY.function("fi_fabric"), INFO_FABRIC_ATTR.get(info));
      long domain =
          make("fi_domain", FABRIC_OPS_DOMAIN.function(FABRIC_TABLE.get(fabric)), fabric, info);
      long table = DOMAIN_TABLE.get(domain);
      long addressAttr = memory.allocate(AV_ATTR);
      AV_ATTR_COUNT.set(addressAttr, 1);
      addresses = make("fi_av_open", DOMAIN_OPS_AV_OPEN.function(table), domain, addressAttr);
      OptionalLong waitable = openWaitableQueue(domain);
      completions = waitable.isPresent() ? waitable.getAsLong() : openQueue(domain, FI_WAIT_NONE);
      descriptor = waitable.isPresent() ? descriptorOf(completions) : FabricWorker.NO_DESCRIPTOR;
      long mode = DOMAIN_ATTR_MR_MODE.get(INFO_DOMAIN_ATTR.get(info));
      long region = (mode & FI_MR_LOCAL) == 0 ? 0 : register(domain, slots);
      endpoint = make("fi_endpoint", DOMAIN_OPS_ENDPOINT.function(table), domain, info);
      bind(endpoint, addresses, 0);
      bind(endpoint, completions, FI_SEND | FI_RECV);
      enable(endpoint);
      if (region != 0 && (mode & FI_MR_ENDPOINT) != 0) {
        bind(region, endpoint, 0);
        enable(region);
      }
      registration = region == 0 ? 0 : MR_MEM_DESC.get(region);
    } catch (IOException | RuntimeException e) {
      cleanup.close();
      throw e;
    }
  }

  /** Calls a function whose last arguments are the place for its result and an unused context. */
  private long make(String name, Function function, long... first) throws IOException {
    long[] arguments = Arrays.copyOf(first, first.length + 2);
    arguments[first.length] = result;
    Libfabric.run(name, function, arguments);
    long object = NativeMemory.readWord(result);
    cleanup.add(() -> Libfabric.run("fi_close", Libfabric.method(FID_OPS_CLOSE, object), object));
    return object;
  }

  private OptionalLong openWaitableQueue(long domain) {
    try {
      return OptionalLong.of(openQueue(domain, FI_WAIT_FD));
    } catch (IOException thisProviderCanOnlyBePolled) {
      return OptionalLong.empty();
    }
  }

  private long openQueue(long domain, int waitObject) throws IOException {
    long attr = memory.allocate(CQ_ATTR);
    CQ_ATTR_SIZE.set(attr, 2 * DEPTH);
    CQ_ATTR_FORMAT.set(attr, FI_CQ_FORMAT_TAGGED);
    CQ_ATTR_WAIT_OBJ.set(attr, waitObject);
    return make("fi_cq_open", DOMAIN_OPS_CQ_OPEN.function(DOMAIN_TABLE.get(domain)), domain, attr);
  }

  private int descriptorOf(long queue) throws IOException {
    Libfabric.run(
        "fi_control", Libfabric.method(FID_OPS_CONTROL, queue), queue, FI_GETWAIT, result);
    return (int) NativeMemory.readWord(result);
  }

  private long register(long domain, Slots slots) throws IOException {
    Function register = MR_OPS_REG.function(DOMAIN_MR.get(domain));
    long bytes = 2L * slots.ringBytes();
    return make(
        "fi_mr_reg", register, domain, slots.outgoing(0), bytes, FI_SEND | FI_RECV, 0, 0, 0);
  }

  private static void bind(long object, long other, long flags) throws IOException {
    Libfabric.run("fi_bind", Libfabric.method(FID_OPS_BIND, object), object, other, flags);
  }

  private static void enable(long object) throws IOException {
    Libfabric.run("fi_enable", Libfabric.method(FID_OPS_CONTROL, object), object, FI_ENABLE, 0);
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
