package io.weft.component.ucx;

import static io.weft.component.ucx.UcpHeader.RECV_INFO;
import static io.weft.component.ucx.UcpHeader.RECV_INFO_LENGTH;
import static io.weft.component.ucx.UcpHeader.RECV_INFO_TAG;
import static io.weft.component.ucx.UcpHeader.REQUEST;
import static io.weft.component.ucx.UcpHeader.UCP_WORKER_PARAM_FIELD_THREAD_MODE;
import static io.weft.component.ucx.UcpHeader.UCS_ERR_BUSY;
import static io.weft.component.ucx.UcpHeader.UCS_OK;
import static io.weft.component.ucx.UcpHeader.UCS_THREAD_MODE_SERIALIZED;
import static io.weft.component.ucx.UcpHeader.WORKER_PARAMS;
import static io.weft.component.ucx.UcpHeader.WORKER_PARAMS_MASK;
import static io.weft.component.ucx.UcpHeader.WORKER_PARAMS_THREAD_MODE;

import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.support.fabric.Endpoint;
import io.weft.support.fabric.FabricWorker;
import io.weft.support.fabric.Slots;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A UCP worker, which connections share. The upper half of a message's tag names its connection.
 *
 * <p>No receive is posted before its message has been probed. UCX keeps receives with a wildcard in
 * one list, which every message would search, and would keep the messages of a closed connection
 * for ever.
 */
final class UcxWorker implements FabricWorker {
  private static final SecureRandom RANDOM = new SecureRandom();

  private final UcxContext context;
  private final Ucp ucp;
  private final CleanupStack cleanup = new CleanupStack();
  private final NativeMemory memory = cleanup.own(new NativeMemory());
  private final long info = memory.allocate(RECV_INFO);
  private final long noParams = memory.allocate(REQUEST);
  private final long handle;
  private final int descriptor;
  private final byte[] address;
  private final RemoteWorkers remotes;

  private final Map<Integer, UcxEndpoint> endpoints = new HashMap<>();

  /** Where the last message went, which saves a look-up and its boxing. */
  private @Nullable UcxEndpoint recent;

  /** The endpoints that have receives in progress. */
  private final List<UcxEndpoint> receiving = new ArrayList<>();

  /** Closed endpoints whose slots UCX still uses. */
  private final List<UcxEndpoint> draining = new ArrayList<>();

  /** Whether a message may be waiting though the last progress did nothing. */
  private boolean unchecked;

  UcxWorker(UcxContext context) throws IOException {
    this.context = context;
    this.ucp = context.ucp();
    try {
      // These outlive the worker's requests.
      cleanup.add(() -> draining.forEach(UcxEndpoint::unregister));
      long result = memory.word();
      long params = memory.allocate(WORKER_PARAMS);
      WORKER_PARAMS_MASK.set(params, UCP_WORKER_PARAM_FIELD_THREAD_MODE);
      WORKER_PARAMS_THREAD_MODE.set(params, UCS_THREAD_MODE_SERIALIZED);
      ucp.setUp("ucp_worker_create", context.handle(), params, result);
      handle = NativeMemory.readWord(result);
      cleanup.add(() -> ucp.call("ucp_worker_destroy", handle));
      cleanup.add(() -> draining.forEach(UcxEndpoint::freeRequests));
      ucp.run("ucp_worker_get_efd", handle, result);
      descriptor = (int) NativeMemory.readWord(result);
      long length = memory.word();
      ucp.run("ucp_worker_get_address", handle, result, length);
      address = NativeMemory.read(NativeMemory.readWord(result), NativeMemory.readWord(length));
      ucp.call("ucp_worker_release_address", handle, NativeMemory.readWord(result));
      remotes = cleanup.own(new RemoteWorkers(context, handle));
    } catch (IOException | RuntimeException e) {
      cleanup.close();
      throw e;
    }
  }

  /** The id is random, so that a late message for a closed connection reaches no other. */
  @Override
  public Endpoint open(Slots slots, Endpoint.Arrivals arrivals) throws IOException {
    int id;
    do {
      id = RANDOM.nextInt();
    } while (endpoints.containsKey(id));
    var local = new UcxAddress(id, address);
    UcxEndpoint endpoint = new UcxEndpoint(context, remotes, local, slots, arrivals, this::forget);
    endpoints.put(id, endpoint);
    return endpoint;
  }

  private void forget(UcxEndpoint endpoint) {
    endpoints.remove(endpoint.id());
    receiving.remove(endpoint);
    recent = null;
    draining.add(endpoint);
    draining.removeIf(closed -> !closed.usesSlots());
    unchecked = true;
  }

  @Override
  public void poll() throws IOException {
    if ((int) ucp.progress.call(handle) == 0 && !unchecked) {
      return;
    }
    unchecked = false;
    for (long message; (message = ucp.probe.call(handle, 0, 0, 1, info, 0, 0, 0)) != 0; ) {
      receive(message, RECV_INFO_TAG.get(info), RECV_INFO_LENGTH.get(info));
    }
    for (int i = receiving.size() - 1; i >= 0; i--) {
      if (receiving.get(i).completeReceives()) {
        receiving.remove(i);
      }
    }
    // Closing an endpoint makes progress too.
    unchecked = remotes.closeFailed();
  }

  private void receive(long message, long tag, long length) {
    int id = (int) (tag >>> Integer.SIZE);
    UcxEndpoint endpoint = recent != null && recent.id() == id ? recent : endpoints.get(id);
    if (endpoint == null || !endpoint.accepts((int) tag, length)) {
      // A receive with no room completes the send, and fails.
      ucp.freeIfRequest(ucp.receive.call(handle, info, 0, message, noParams, 0, 0, 0));
      return;
    }
    recent = endpoint;
    if (endpoint.receive(handle, message, (int) tag, (int) length)
        && !receiving.contains(endpoint)) {
      receiving.add(endpoint);
    }
  }

  @Override
  public int descriptor() {
    return descriptor;
  }

  @Override
  public boolean arm() throws IOException {
    unchecked = true;
    // The manual asks for progress until there is none.
    if ((int) ucp.progress.call(handle) != 0) {
      return false;
    }
    byte status = (byte) ucp.arm.call(handle);
    if (status != UCS_ERR_BUSY) {
      ucp.check("ucp_worker_arm", status);
    }
    // A receive that the next poll starts may need further polls, which nothing signals.
    return status == UCS_OK && ucp.probe.call(handle, 0, 0, 0, info, 0, 0, 0) == 0;
  }

  @Override
  public boolean isRetired() {
    return remotes.isExhausted();
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
