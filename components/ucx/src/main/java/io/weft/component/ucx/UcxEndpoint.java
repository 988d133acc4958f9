package io.weft.component.ucx;

import static io.weft.component.ucx.UcpHeader.MAP_PARAMS;
import static io.weft.component.ucx.UcpHeader.MAP_PARAMS_ADDRESS;
import static io.weft.component.ucx.UcpHeader.MAP_PARAMS_LENGTH;
import static io.weft.component.ucx.UcpHeader.MAP_PARAMS_MASK;
import static io.weft.component.ucx.UcpHeader.REQUEST;
import static io.weft.component.ucx.UcpHeader.REQUEST_MASK;
import static io.weft.component.ucx.UcpHeader.REQUEST_MEMH;
import static io.weft.component.ucx.UcpHeader.REQUEST_MEMORY_TYPE;
import static io.weft.component.ucx.UcpHeader.UCP_MEM_MAP_PARAM_FIELD_ADDRESS;
import static io.weft.component.ucx.UcpHeader.UCP_MEM_MAP_PARAM_FIELD_LENGTH;
import static io.weft.component.ucx.UcpHeader.UCP_OP_ATTR_FIELD_MEMH;
import static io.weft.component.ucx.UcpHeader.UCP_OP_ATTR_FIELD_MEMORY_TYPE;
import static io.weft.component.ucx.UcpHeader.UCS_INPROGRESS;
import static io.weft.component.ucx.UcpHeader.UCS_MEMORY_TYPE_HOST;
import static io.weft.component.ucx.UcpHeader.UCS_OK;
import static java.util.Objects.requireNonNull;

import io.weft.component.ucx.RemoteWorkers.Remote;
import io.weft.internal.fabric.FabricErrors;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.fabric.Endpoint;
import io.weft.support.fabric.Slots;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection on a {@link UcxWorker}: its registered slots, and their sends and receives. A
 * message's tag holds the receiver's id, the slot and the note.
 */
final class UcxEndpoint implements Endpoint {
  /** A peer that has not finished a transfer by then has given up on this node, or is dead. */
  private static final Duration TIME_TO_DRAIN = Duration.ofSeconds(60);

  private final UcxContext context;
  private final Ucp ucp;
  private final RemoteWorkers remotes;
  private final UcxAddress address;
  private final Slots slots;
  private final Arrivals arrivals;
  private final Consumer<UcxEndpoint> onClose;
  private final CleanupStack cleanup = new CleanupStack();
  private final NativeMemory memory = cleanup.own(new NativeMemory());
  private final long inSlots = memory.allocate(REQUEST);
  private final long inAnyMemory = memory.allocate(REQUEST);

  // For each slot: the request of its last send, or 0, and a bit if that was not from the slot.
  private final long[] sends = new long[Slots.COUNT];
  private int borrowed;

  // For each slot: the request of a receive in progress, or 0, with the message's length and note.
  private final long[] receives = new long[Slots.COUNT];
  private final int[] lengths = new int[Slots.COUNT];
  private final int[] notes = new int[Slots.COUNT];

  private @Nullable Remote remote;
  private final BooleanSupplier sendsInPlace = this::isSendingInPlace;

  /** Set until no other connection's send may force the shared UCP endpoint to close. */
  private boolean joining = true;

  private long peersTag;
  private Deadline drained = Deadline.NONE;

  UcxEndpoint(
      UcxContext context,
      RemoteWorkers remotes,
      UcxAddress address,
      Slots slots,
      Arrivals arrivals,
      Consumer<UcxEndpoint> onClose)
      throws IOException {
    this.context = context;
    this.ucp = context.ucp();
    this.remotes = remotes;
    this.address = address;
    this.slots = slots;
    this.arrivals = arrivals;
    this.onClose = onClose;
    try {
      register();
    } catch (IOException | RuntimeException e) {
      cleanup.close();
      throw e;
    }
  }

  private void register() throws IOException {
    long result = memory.word();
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
    REQUEST_MASK.set(inAnyMemory, UCP_OP_ATTR_FIELD_MEMORY_TYPE);
    REQUEST_MEMORY_TYPE.set(inAnyMemory, UCS_MEMORY_TYPE_HOST);
    REQUEST_MASK.set(inSlots, UCP_OP_ATTR_FIELD_MEMORY_TYPE | UCP_OP_ATTR_FIELD_MEMH);
    REQUEST_MEMORY_TYPE.set(inSlots, UCS_MEMORY_TYPE_HOST);
    REQUEST_MEMH.set(inSlots, region);
  }

  int id() {
    return address.id();
  }

  @Override
  public byte[] address() {
    return address.encode();
  }

  @Override
  public List<InetAddress> ipAddresses() {
    return context.addresses();
  }

  @Override
  public String describe() {
    return context.name();
  }

  @Override
  public void connect(byte[] peersAddress) throws IOException {
    UcxAddress peer = UcxAddress.decode(peersAddress);
    peersTag = (long) peer.id() << Integer.SIZE;
    remote = remotes.join(peer.worker(), arrivals);
  }

  /**
   * A new connection sends nothing while an older one sends in place. So it is not established
   * until abandoning that write can no longer break it.
   */
  @Override
  public boolean send(int slot, int length, int note) throws IOException {
    if (joining && remote != null && remote.endpoint() != 0 && remote.sendsInPlace.getAsBoolean()) {
      return false;
    }
    joining = false;
    borrowed &= ~(1 << slot);
    return post(slots.outgoing(slot), inSlots, slot, length, note);
  }

  /** Only closing the UCP endpoint ends a send, so no other connection may depend on that. */
  @Override
  public boolean canSendFromAnyMemory() {
    return context.adapterPorts() == 0 && remote != null && remote.users() == 1;
  }

  @Override
  public boolean sendFrom(long from, int slot, int length, int note) throws IOException {
    borrowed |= 1 << slot;
    joining = false;
    requireNonNull(remote).sendsInPlace = sendsInPlace;
    return post(from, inAnyMemory, slot, length, note);
  }

  private boolean isSendingInPlace() {
    for (int slot = 0; slot < Slots.COUNT; slot++) {
      if ((borrowed & 1 << slot) != 0 && isActive(sends[slot])) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean isSending(int slot) throws IOException {
    byte status = sends[slot] == 0 ? UCS_OK : (byte) ucp.status.call(sends[slot]);
    ucp.check("sending", status);
    return status == UCS_INPROGRESS;
  }

  /** UCX queues what it cannot send now, and a request that is freed goes on by itself. */
  private boolean post(long from, long params, int slot, int length, int note) throws IOException {
    if (remote == null || remote.endpoint() == 0) {
      throw new IOException("the peer is lost");
    }
    long tag = peersTag | Integer.toUnsignedLong(Endpoint.label(slot, note));
    long request = ucp.send.call(remote.endpoint(), from, length, tag, params, 0, 0, 0);
    ucp.checkRequest("sending", request);
    if (slot == Slots.CONTROL) {
      ucp.freeIfRequest(request);
    } else {
      ucp.freeIfRequest(sends[slot]);
      sends[slot] = request;
    }
    return true;
  }

  /** A receive is posted when its message has come. */
  @Override
  public void restock(int slot) {}

  /** Tells whether a message fits its slot. If not, the connection fails. */
  boolean accepts(int label, long length) {
    int slot = Endpoint.slotOf(label);
    boolean fits =
        slot == Slots.CONTROL
            ? length == 0
            : slot < Slots.COUNT
                && length >= 0
                && length <= slots.slotBytes()
                && receives[slot] == 0;
    if (!fits) {
      arrivals.failed(
          new ProtocolException("the peer sent " + length + " bytes to the slot " + slot));
    }
    return fits;
  }

  /** Receives a probed message, and tells whether {@link #completeReceives} must finish that. */
  boolean receive(long worker, long message, int label, int length) {
    int slot = Endpoint.slotOf(label);
    boolean control = slot == Slots.CONTROL;
    long to = slots.incoming(control ? 0 : slot);
    long request = ucp.receive.call(worker, to, length, message, inSlots, 0, 0, 0);
    if (Ucp.isRequest(request) && !control) {
      receives[slot] = request;
      lengths[slot] = length;
      notes[slot] = Endpoint.noteOf(label);
      return true;
    }
    ucp.freeIfRequest(request);
    report(Ucp.isRequest(request) ? UCS_OK : (byte) request, slot, length, Endpoint.noteOf(label));
    return false;
  }

  /** Reports the receives that have finished, and tells whether that was all. */
  boolean completeReceives() {
    boolean all = true;
    for (int slot = 0; slot < Slots.COUNT; slot++) {
      if (receives[slot] != 0) {
        byte status = (byte) ucp.status.call(receives[slot]);
        if (status == UCS_INPROGRESS) {
          all = false;
        } else {
          ucp.freeIfRequest(receives[slot]);
          receives[slot] = 0;
          report(status, slot, lengths[slot], notes[slot]);
        }
      }
    }
    return all;
  }

  private void report(byte status, int slot, int length, int note) {
    if (status == UCS_OK) {
      arrivals.arrived(slot, length, note);
    } else {
      arrivals.failed(ucp.failure("receiving", status));
    }
  }

  @Override
  public void close() {
    if (remote != null) {
      remotes.leave(remote, arrivals);
      if (isSendingInPlace()) {
        remotes.abandon(remote);
      }
    }
    drained = Deadline.after(TIME_TO_DRAIN);
    onClose.accept(this);
  }

  /** Releases the registration once they are unused. */
  @Override
  public boolean usesSlots() {
    if (hasActiveRequest() && drained.expired() && remote != null && remote.users() == 0) {
      remotes.abandon(remote);
    }
    if (hasActiveRequest()) {
      return true;
    }
    freeRequests();
    unregister();
    return false;
  }

  private boolean hasActiveRequest() {
    return Arrays.stream(sends).anyMatch(this::isActive)
        || Arrays.stream(receives).anyMatch(this::isActive);
  }

  private boolean isActive(long request) {
    return request != 0 && ucp.inProgress(request);
  }

  void freeRequests() {
    for (long[] requests : List.of(sends, receives)) {
      Arrays.stream(requests).forEach(ucp::freeIfRequest);
      Arrays.fill(requests, 0);
    }
  }

  void unregister() {
    cleanup.close();
  }
}
