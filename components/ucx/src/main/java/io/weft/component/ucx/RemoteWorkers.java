package io.weft.component.ucx;

import static io.weft.component.ucx.UcpHeader.EP_PARAMS;
import static io.weft.component.ucx.UcpHeader.EP_PARAMS_ADDRESS;
import static io.weft.component.ucx.UcpHeader.EP_PARAMS_ERR_MODE;
import static io.weft.component.ucx.UcpHeader.EP_PARAMS_HANDLER;
import static io.weft.component.ucx.UcpHeader.EP_PARAMS_HANDLER_ARG;
import static io.weft.component.ucx.UcpHeader.EP_PARAMS_MASK;
import static io.weft.component.ucx.UcpHeader.REQUEST;
import static io.weft.component.ucx.UcpHeader.REQUEST_FLAGS;
import static io.weft.component.ucx.UcpHeader.REQUEST_MASK;
import static io.weft.component.ucx.UcpHeader.UCP_EP_CLOSE_FLAG_FORCE;
import static io.weft.component.ucx.UcpHeader.UCP_EP_PARAM_FIELD_ERR_HANDLER;
import static io.weft.component.ucx.UcpHeader.UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
import static io.weft.component.ucx.UcpHeader.UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
import static io.weft.component.ucx.UcpHeader.UCP_ERR_HANDLING_MODE_PEER;
import static io.weft.component.ucx.UcpHeader.UCP_OP_ATTR_FIELD_FLAGS;
import static io.weft.component.ucx.UcpHeader.UCS_OK;

import io.weft.internal.fabric.FabricErrors;
import io.weft.internal.ffi.NativeMemory;
import io.weft.spi.Deadline;
import io.weft.support.fabric.Endpoint;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * The UCP endpoints of one worker: one for each remote worker, whatever the number of connections.
 *
 * <p>UCX pairs the nth endpoint that each of two workers makes for the other, and on some
 * transports one end does not learn that the other has closed. So an endpoint stays open until it
 * fails or its worker closes, and a worker that has had to close one takes no new connections.
 */
final class RemoteWorkers implements AutoCloseable {
  /** The endpoint to one remote worker. */
  static final class Remote {
    private final String key;
    private final NativeMemory memory = new NativeMemory();

    /** The argument of the failure handler, as {@link Ucp#failed} describes it. */
    private final long failure = memory.allocate(2 * Long.BYTES);

    private final List<Endpoint.Arrivals> users = new ArrayList<>();
    private long endpoint;

    /** Tells whether the last connection to send from a caller's memory is still doing so. */
    BooleanSupplier sendsInPlace = () -> false;

    private Remote(String key) {
      this.key = key;
    }

    /** Returns the UCP endpoint, or 0 once it is closed. */
    long endpoint() {
      return endpoint;
    }

    int users() {
      return users.size();
    }
  }

  /** Those of peers that have gone without notice would otherwise pile up. */
  private static final int MAX_UNUSED = 256;

  private static final Duration TIME_TO_CLOSE = Duration.ofSeconds(1);

  private final UcxContext context;
  private final Ucp ucp;
  private final long worker;
  private final NativeMemory memory = new NativeMemory();
  private final long anyFailed = memory.word();
  private final Map<String, Remote> remotes = new HashMap<>();
  private volatile boolean exhausted;

  RemoteWorkers(UcxContext context, long worker) {
    this.context = context;
    this.ucp = context.ucp();
    this.worker = worker;
  }

  /** Returns the endpoint to a worker, whose failure {@code user} hears of until it leaves. */
  Remote join(byte[] address, Endpoint.Arrivals user) throws IOException {
    closeFailed();
    String key = HexFormat.of().formatHex(address);
    Remote remote = remotes.get(key);
    if (remote == null) {
      remote = connect(key, address);
      remotes.put(key, remote);
    }
    remote.users.add(user);
    return remote;
  }

  /** Without error handling, UCX ends the process when some transports lose their peer. */
  private Remote connect(String key, byte[] address) throws IOException {
    Remote remote = new Remote(key);
    NativeMemory.writeWord(remote.failure + Long.BYTES, anyFailed);
    long result = remote.memory.word();
    long params = remote.memory.allocate(EP_PARAMS);
    EP_PARAMS_MASK.set(
        params,
        UCP_EP_PARAM_FIELD_REMOTE_ADDRESS
            | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE
            | UCP_EP_PARAM_FIELD_ERR_HANDLER);
    EP_PARAMS_ADDRESS.set(params, remote.memory.copy(address));
    EP_PARAMS_ERR_MODE.set(params, UCP_ERR_HANDLING_MODE_PEER);
    EP_PARAMS_HANDLER.set(params, context.failureHandler());
    EP_PARAMS_HANDLER_ARG.set(params, remote.failure);
    try {
      ucp.run("ucp_ep_create", worker, params, result);
    } catch (IOException e) {
      remote.memory.close();
      throw FabricErrors.unreachable(context.name(), e);
    }
    remote.endpoint = NativeMemory.readWord(result);
    return remote;
  }

  void leave(Remote remote, Endpoint.Arrivals user) {
    remote.users.remove(user);
    if (remotes.values().stream().filter(each -> each.users.isEmpty()).count() > MAX_UNUSED) {
      exhausted = true;
    }
  }

  /** Closes the endpoints that have failed, and tells whether there were any. */
  boolean closeFailed() {
    if (NativeMemory.readWord(anyFailed) == 0) {
      return false;
    }
    NativeMemory.writeWord(anyFailed, 0);
    for (Remote remote : List.copyOf(remotes.values())) {
      byte status = (byte) NativeMemory.readWord(remote.failure);
      if (status != UCS_OK) {
        close(remote, ucp.failure("the peer is lost", status));
      }
    }
    return true;
  }

  /** Ends the sends to a worker that does not take them. */
  void abandon(Remote remote) {
    exhausted = true;
    if (remote.endpoint != 0) {
      close(remote, new IOException("the peer has stopped taking messages"));
    }
  }

  /** Tells whether the worker must take no new connections. Any thread may ask. */
  boolean isExhausted() {
    return exhausted;
  }

  private void close(Remote remote, IOException cause) {
    remote.users.forEach(user -> user.failed(cause));
    remotes.remove(remote.key);
    long params = remote.memory.allocate(REQUEST);
    REQUEST_MASK.set(params, UCP_OP_ATTR_FIELD_FLAGS);
    REQUEST_FLAGS.set(params, UCP_EP_CLOSE_FLAG_FORCE);
    long request = ucp.closeEndpoint.call(remote.endpoint, params);
    remote.endpoint = 0;
    Deadline deadline = Deadline.after(TIME_TO_CLOSE);
    while (Ucp.isRequest(request) && ucp.inProgress(request) && !deadline.expired()) {
      ucp.progress.call(worker);
    }
    ucp.freeIfRequest(request);
    remote.memory.close();
  }

  @Override
  public void close() {
    var cause = new IOException("the fabric has been closed");
    List.copyOf(remotes.values()).forEach(remote -> close(remote, cause));
    memory.close();
  }
}
