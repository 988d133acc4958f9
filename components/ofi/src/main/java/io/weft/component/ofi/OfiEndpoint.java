package io.weft.component.ofi;

import static io.weft.component.ofi.FabricHeader.CONTEXT;
import static io.weft.component.ofi.FabricHeader.EP_TAGGED;
import static io.weft.component.ofi.FabricHeader.FI_ADDR_UNSPEC;
import static io.weft.component.ofi.FabricHeader.INFO_TX_ATTR;
import static io.weft.component.ofi.FabricHeader.TAGGED_OPS_INJECT;
import static io.weft.component.ofi.FabricHeader.TAGGED_OPS_RECV;
import static io.weft.component.ofi.FabricHeader.TAGGED_OPS_SEND;
import static io.weft.component.ofi.FabricHeader.TX_INJECT_SIZE;

import io.weft.internal.fabric.FabricErrors;
import io.weft.support.fabric.Endpoint;
import io.weft.support.fabric.Slots;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;

/**
 * One connection of an {@link OfiWorker}. A message's tag holds the receiver's ID, the slot and the
 * note, and the receive for each slot matches all but the note. The control slot has one receive
 * posted at a time.
 */
final class OfiEndpoint implements Endpoint {
  static final int SLOTS = Slots.CONTROL + 1;

  /** The provider's scratch space for each slot's receive, and then for each slot's send. */
  static final int CONTEXTS = 2 * SLOTS;

  private static final long NOTE_MASK = (1L << NOTE_BITS) - 1;

  /**
   * What the worker assigns to an endpoint.
   *
   * @param postLater has the next poll call {@link #postReceivesOrFail}
   * @param vacate is called once the endpoint is closed and its contexts are unused
   */
  record Place(int id, long contexts, Runnable postLater, Runnable vacate) {}

  private final ProviderInfo provider;
  private final WorkerResources resources;
  private final Place place;
  private final Slots slots;
  private final Arrivals arrivals;
  private final Function send;
  private final Function inject;
  private final Function receive;
  private final WorkerResources.Registration registration;
  private final boolean shared;
  private final long injectBytes;

  /** A bit for each context that the provider has not returned. */
  private long inUse;

  /** A bit for each slot whose receive is still to be posted. */
  private int unposted;

  private long peer;
  private long peersId;
  private boolean closed;

  OfiEndpoint(
      ProviderInfo provider, WorkerResources resources, Place place, Slots slots, Arrivals arrivals)
      throws IOException {
    this.provider = provider;
    this.resources = resources;
    this.place = place;
    this.slots = slots;
    this.arrivals = arrivals;
    long tagged = EP_TAGGED.get(resources.endpoint);
    send = TAGGED_OPS_SEND.function(tagged);
    inject = TAGGED_OPS_INJECT.function(tagged);
    receive = TAGGED_OPS_RECV.function(tagged);
    shared = provider.isShared();
    injectBytes = TX_INJECT_SIZE.get(INFO_TX_ATTR.get(provider.info()));
    registration = resources.register(slots, place.id);
  }

  @Override
  public byte[] address() {
    return new OfiAddress(
            provider.protocol(),
            provider.addressBytes(),
            resources.name(),
            provider.domain(),
            place.id)
        .encode();
  }

  @Override
  public List<InetAddress> ipAddresses() {
    return provider.address().stream().toList();
  }

  @Override
  public String describe() {
    return "libfabric's " + provider;
  }

  @Override
  public void connect(byte[] peersAddress) throws IOException {
    OfiAddress address = OfiAddress.decode(peersAddress);
    try {
      peer = resources.resolve(address.name());
    } catch (IOException e) {
      throw FabricErrors.unreachable(describe(), e);
    }
    peersId = address.id();
    unposted = (1 << SLOTS) - 1;
    postReceives();
  }

  @Override
  public boolean send(int slot, int length, int note) throws IOException {
    return sendFrom(slots.outgoing(slot), slot, length, note);
  }

  /** Hardware would pin the caller's memory, and a shared worker reads it even after a close. */
  @Override
  public boolean canSendFromAnyMemory() {
    return !shared && registration.isEmpty();
  }

  @Override
  public boolean sendFrom(long address, int slot, int length, int note) throws IOException {
    long tag = tag(peersId, slot, note);
    // The error of an injected message does not say whose it was.
    if (shared ? slot == Slots.CONTROL : length <= injectBytes) {
      return Libfabric.accepted(
          inject.call(resources.endpoint, address, length, peer, tag, 0, 0, 0));
    }
    int index = SLOTS + slot;
    if ((inUse & 1L << index) != 0) {
      return false;
    }
    long descriptor = registration.descriptor();
    return started(
        index,
        send.call(resources.endpoint, address, length, descriptor, peer, tag, context(index), 0));
  }

  @Override
  public boolean isSending(int slot) {
    return (inUse & 1L << (SLOTS + slot)) != 0;
  }

  /** Only this process reads what is sent over TCP, and closing the endpoint ends that. */
  @Override
  public boolean exposesMemory() {
    return false;
  }

  private static long tag(long id, int slot, int note) {
    return id << Integer.SIZE | Integer.toUnsignedLong(Endpoint.label(slot, note));
  }

  private long context(int index) {
    return place.contexts + (long) index * CONTEXT.bytes();
  }

  private boolean started(int index, long status) throws IOException {
    boolean accepted = Libfabric.accepted(status);
    inUse |= accepted ? 1L << index : 0;
    return accepted;
  }

  @Override
  public void restock(int slot) throws IOException {
    unposted |= 1 << slot;
    postReceives();
  }

  private void postReceives() throws IOException {
    for (; unposted != 0 && !closed; unposted &= unposted - 1) {
      int slot = Integer.numberOfTrailingZeros(unposted);
      boolean control = slot == Slots.CONTROL;
      long status =
          receive.call(
              resources.endpoint,
              slots.incoming(control ? 0 : slot),
              control ? 0 : slots.slotBytes(),
              registration.descriptor(),
              FI_ADDR_UNSPEC,
              tag(place.id, slot, 0),
              NOTE_MASK,
              context(slot));
      if (!started(slot, status)) {
        place.postLater.run();
        return;
      }
    }
  }

  void postReceivesOrFail() {
    try {
      postReceives();
    } catch (IOException e) {
      arrivals.failed(e);
    }
  }

  void completed(long context, int length, int label) {
    int index = returned(context);
    if (closed || index >= SLOTS) {
      return;
    }
    if (index == Slots.CONTROL) {
      unposted |= 1 << index;
      place.postLater.run();
    }
    arrivals.arrived(index, length, Endpoint.noteOf(label));
  }

  void failed(long context, IOException cause) {
    returned(context);
    if (!closed) {
      arrivals.failed(cause);
    }
  }

  private int returned(long context) {
    int index = (int) ((context - place.contexts) / CONTEXT.bytes());
    inUse &= ~(1L << index);
    releaseIfUnused();
    return index;
  }

  /** A cancelled receive comes back as an error. Sends cannot be cancelled. */
  @Override
  public void close() {
    closed = true;
    for (int slot = 0; shared && slot < SLOTS; slot++) {
      if ((inUse & 1L << slot) != 0) {
        resources.cancel(context(slot));
      }
    }
    releaseIfUnused();
  }

  private void releaseIfUnused() {
    if (closed && inUse == 0) {
      resources.deregister(registration);
      place.vacate.run();
    }
  }

  @Override
  public boolean usesSlots() {
    return inUse != 0;
  }
}
