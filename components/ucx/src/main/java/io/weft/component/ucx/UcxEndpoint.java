package io.weft.component.ucx;

import static io.weft.component.ucx.UcpHeader.EP_PARAMS;
import static io.weft.component.ucx.UcpHeader.EP_PARAMS_ADDRESS;
import static io.weft.component.ucx.UcpHeader.EP_PARAMS_ERR_MODE;
import static io.weft.component.ucx.UcpHeader.EP_PARAMS_HANDLER;
import static io.weft.component.ucx.UcpHeader.EP_PARAMS_HANDLER_ARG;
import static io.weft.component.ucx.UcpHeader.EP_PARAMS_MASK;
import static io.weft.component.ucx.UcpHeader.MAP_PARAMS;
import static io.weft.component.ucx.UcpHeader.MAP_PARAMS_ADDRESS;
import static io.weft.component.ucx.UcpHeader.MAP_PARAMS_LENGTH;
import static io.weft.component.ucx.UcpHeader.MAP_PARAMS_MASK;
import static io.weft.component.ucx.UcpHeader.RECV_INFO;
import static io.weft.component.ucx.UcpHeader.RECV_INFO_LENGTH;
import static io.weft.component.ucx.UcpHeader.RECV_INFO_TAG;
import static io.weft.component.ucx.UcpHeader.REQUEST;
import static io.weft.component.ucx.UcpHeader.REQUEST_FLAGS;
import static io.weft.component.ucx.UcpHeader.REQUEST_MASK;
import static io.weft.component.ucx.UcpHeader.REQUEST_MEMH;
import static io.weft.component.ucx.UcpHeader.REQUEST_MEMORY_TYPE;
import static io.weft.component.ucx.UcpHeader.UCP_EP_CLOSE_FLAG_FORCE;
import static io.weft.component.ucx.UcpHeader.UCP_EP_PARAM_FIELD_ERR_HANDLER;
import static io.weft.component.ucx.UcpHeader.UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
import static io.weft.component.ucx.UcpHeader.UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
import static io.weft.component.ucx.UcpHeader.UCP_ERR_HANDLING_MODE_PEER;
import static io.weft.component.ucx.UcpHeader.UCP_MEM_MAP_PARAM_FIELD_ADDRESS;
import static io.weft.component.ucx.UcpHeader.UCP_MEM_MAP_PARAM_FIELD_LENGTH;
import static io.weft.component.ucx.UcpHeader.UCP_OP_ATTR_FIELD_FLAGS;
import static io.weft.component.ucx.UcpHeader.UCP_OP_ATTR_FIELD_MEMH;
import static io.weft.component.ucx.UcpHeader.UCP_OP_ATTR_FIELD_MEMORY_TYPE;
import static io.weft.component.ucx.UcpHeader.UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
import static io.weft.component.ucx.UcpHeader.UCP_WORKER_PARAM_FIELD_THREAD_MODE;
import static io.weft.component.ucx.UcpHeader.UCS_ERR_BUSY;
import static io.weft.component.ucx.UcpHeader.UCS_INPROGRESS;
import static io.weft.component.ucx.UcpHeader.UCS_MEMORY_TYPE_HOST;
import static io.weft.component.ucx.UcpHeader.UCS_OK;
import static io.weft.component.ucx.UcpHeader.UCS_THREAD_MODE_SERIALIZED;
import static io.weft.component.ucx.UcpHeader.WORKER_PARAMS;
import static io.weft.component.ucx.UcpHeader.WORKER_PARAMS_MASK;
import static io.weft.component.ucx.UcpHeader.WORKER_PARAMS_THREAD_MODE;

import io.weft.internal.fabric.FabricErrors;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.fabric.DedicatedEndpoint;
import io.weft.support.fabric.Endpoint;
import io.weft.support.fabric.Slots;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;

/**
 * A UCP worker with one endpoint. A message's tag holds its slot and its note, and the receive for
 * each slot matches only the slot's bits. The control slot has one receive posted at a time.
 */
final class UcxEndpoint implements DedicatedEndpoint {
  private static final long SLOT_BITS = -1L << NOTE_BITS;
  private static final Duration TIME_TO_CLOSE = Duration.ofSeconds(1);

  private final UcxFabric.Context context;
  private final Ucp ucp;
  private final Slots slots;
  private final CleanupStack cleanup = new CleanupStack();
  private final NativeMemory memory = cleanup.own(new NativeMemory());
  private final long result = memory.word();
  private final long failure = memory.word();
  private final long info = memory.allocate(RECV_INFO);
  private final long sendParams = memory.allocate(REQUEST);
  private final long receiveParams = memory.allocate(REQUEST);
  private final long worker;
  private final int descriptor;
  private final byte[] address;

  /** The request of each slot, or 0 from its arrival until it is restocked. */
  private final long[] receives = new long[Slots.CONTROL + 1];

  private long endpoint;
  private int nextSlot;

  /** Whether a receive may be complete though the last progress did nothing. */
  private boolean unchecked;

  UcxEndpoint(UcxFabric.Context context, Slots slots) throws IOException {
    this.context = context;
    this.ucp = context.ucp();
    this.slots = slots;
    try {
      register();
      long params = memory.allocate(WORKER_PARAMS);
      WORKER_PARAMS_MASK.set(params, UCP_WORKER_PARAM_FIELD_THREAD_MODE);
      WORKER_PARAMS_THREAD_MODE.set(params, UCS_THREAD_MODE_SERIALIZED);
      ucp.run("ucp_worker_create", context.handle(), params, result);
      worker = NativeMemory.readWord(result);
      cleanup.add(() -> ucp.call("ucp_worker_destroy", worker));
      cleanup.add(this::cancelReceives);
      ucp.run("ucp_worker_get_efd", worker, result);
      descriptor = (int) NativeMemory.readWord(result);
      long length = memory.word();
      ucp.run("ucp_worker_get_address", worker, result, length);
      address = NativeMemory.read(NativeMemory.readWord(result), NativeMemory.readWord(length));
      ucp.call("ucp_worker_release_address", worker, NativeMemory.readWord(result));
    } catch (IOException | RuntimeException e) {
      cleanup.close();
      throw e;
    }
  }

  private void register() throws IOException {
    long params = memory.allocate(MAP_PARAMS);
    MAP_PARAMS_MASK.set(params, UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH);
    MAP_PARAMS_ADDRESS.set(params, slots.outgoing(0));
    MAP_PARAMS_LENGTH.set(params, 2L * slots.ringBytes());
    try {
      ucp.run("ucp_mem_map", context.handle(), params, result);
    } catch (IOException e) {
      throw FabricErrors.cannotPin(Text.reason(e));
    }
    long region = NativeMemory.readWord(result);
    cleanup.add(() -> ucp.run("ucp_mem_unmap", context.handle(), region));
    int fields = UCP_OP_ATTR_FIELD_MEMORY_TYPE | UCP_OP_ATTR_FIELD_MEMH;
    REQUEST_MASK.set(sendParams, fields);
    REQUEST_MASK.set(receiveParams, fields | UCP_OP_ATTR_FLAG_NO_IMM_CMPL);
    for (long request : new long[] {sendParams, receiveParams}) {
      REQUEST_MEMORY_TYPE.set(request, UCS_MEMORY_TYPE_HOST);
      REQUEST_MEMH.set(request, region);
    }
  }

  @Override
  public byte[] address() {
    return address.clone();
  }

  @Override
  public List<InetAddress> ipAddresses() {
    return context.addresses();
  }

  @Override
  public String describe() {
    return context.name();
  }

  /** Without error handling, UCX ends the process when some transports lose their peer. */
  @Override
  public void connect(byte[] peersAddress) throws IOException {
    long params = memory.allocate(EP_PARAMS);
    EP_PARAMS_MASK.set(
        params,
        UCP_EP_PARAM_FIELD_REMOTE_ADDRESS
            | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE
            | UCP_EP_PARAM_FIELD_ERR_HANDLER);
    EP_PARAMS_ADDRESS.set(params, memory.copy(peersAddress));
    EP_PARAMS_ERR_MODE.set(params, UCP_ERR_HANDLING_MODE_PEER);
    EP_PARAMS_HANDLER.set(params, context.failureHandler());
    EP_PARAMS_HANDLER_ARG.set(params, failure);
    try {
      ucp.run("ucp_ep_create", worker, params, result);
    } catch (IOException e) {
      throw FabricErrors.unreachable(describe(), e);
    }
    endpoint = NativeMemory.readWord(result);
    cleanup.add(this::closeEndpoint);
    for (int slot = 0; slot <= Slots.CONTROL; slot++) {
      restock(slot);
    }
  }

  /** UCX queues what it cannot send now, and a request that is freed goes on by itself. */
  @Override
  public boolean send(int slot, int length, int note) throws IOException {
    long tag = Integer.toUnsignedLong(Endpoint.label(slot, note));
    long request = ucp.send.call(endpoint, slots.outgoing(slot), length, tag, sendParams, 0, 0, 0);
    if (request != 0) {
      ucp.free.call(ucp.checkRequest("sending", request));
    }
    return true;
  }

  @Override
  public void restock(int slot) throws IOException {
    boolean control = slot == Slots.CONTROL;
    long tag = Integer.toUnsignedLong(Endpoint.label(slot, 0));
    long buffer = slots.incoming(control ? 0 : slot);
    long bytes = control ? 0 : slots.slotBytes();
    receives[slot] =
        ucp.checkRequest(
            "receiving",
            ucp.receive.call(worker, buffer, bytes, tag, SLOT_BITS, receiveParams, 0, 0));
    unchecked = true;
  }

  @Override
  public void poll(Arrivals arrivals) throws IOException {
    if ((int) ucp.progress.call(worker) == 0 && !unchecked) {
      return;
    }
    while (take(nextSlot, arrivals)) {
      nextSlot = (nextSlot + 1) % Slots.COUNT;
    }
    while (take(Slots.CONTROL, arrivals)) {
      restock(Slots.CONTROL);
    }
    unchecked = false;
    ucp.check("the peer is lost", (byte) NativeMemory.readWord(failure));
  }

  private boolean take(int slot, Arrivals arrivals) throws IOException {
    long request = receives[slot];
    byte status = request == 0 ? UCS_INPROGRESS : (byte) ucp.test.call(request, info);
    if (status == UCS_INPROGRESS) {
      return false;
    }
    receives[slot] = 0;
    ucp.free.call(request);
    ucp.check("receiving", status);
    int label = (int) RECV_INFO_TAG.get(info);
    arrivals.arrived(slot, (int) RECV_INFO_LENGTH.get(info), Endpoint.noteOf(label));
    return true;
  }

  @Override
  public int descriptor() {
    return descriptor;
  }

  @Override
  public boolean arm() throws IOException {
    unchecked = true;
    // The manual asks for progress until there is none.
    if ((int) ucp.progress.call(worker) != 0) {
      return false;
    }
    byte status = (byte) ucp.arm.call(worker);
    if (status != UCS_ERR_BUSY) {
      ucp.check("ucp_worker_arm", status);
    }
    return status == UCS_OK;
  }

  private void closeEndpoint() throws IOException {
    long params = memory.allocate(REQUEST);
    REQUEST_MASK.set(params, UCP_OP_ATTR_FIELD_FLAGS);
    REQUEST_FLAGS.set(params, UCP_EP_CLOSE_FLAG_FORCE);
    long request = ucp.checkRequest("closing", ucp.call("ucp_ep_close_nbx", endpoint, params));
    if (request != 0) {
      Deadline deadline = Deadline.after(TIME_TO_CLOSE);
      while ((byte) ucp.status.call(request) == UCS_INPROGRESS && !deadline.expired()) {
        ucp.progress.call(worker);
      }
      ucp.free.call(request);
    }
  }

  private void cancelReceives() throws IOException {
    for (long request : receives) {
      if (request != 0) {
        ucp.call("ucp_request_cancel", worker, request);
        ucp.free.call(request);
      }
    }
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
