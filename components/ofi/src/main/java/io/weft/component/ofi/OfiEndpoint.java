package io.weft.component.ofi;

import static io.weft.component.ofi.FabricHeader.AV_OPS_INSERT;
import static io.weft.component.ofi.FabricHeader.AV_TABLE;
import static io.weft.component.ofi.FabricHeader.CM_OPS_GETNAME;
import static io.weft.component.ofi.FabricHeader.CONTEXT;
import static io.weft.component.ofi.FabricHeader.CQ_OPS_READ;
import static io.weft.component.ofi.FabricHeader.CQ_OPS_READERR;
import static io.weft.component.ofi.FabricHeader.CQ_TABLE;
import static io.weft.component.ofi.FabricHeader.ENTRY;
import static io.weft.component.ofi.FabricHeader.ENTRY_CONTEXT;
import static io.weft.component.ofi.FabricHeader.ENTRY_LEN;
import static io.weft.component.ofi.FabricHeader.ENTRY_TAG;
import static io.weft.component.ofi.FabricHeader.EP_CM;
import static io.weft.component.ofi.FabricHeader.EP_TAGGED;
import static io.weft.component.ofi.FabricHeader.ERROR;
import static io.weft.component.ofi.FabricHeader.ERROR_CODE;
import static io.weft.component.ofi.FabricHeader.FABRIC_OPS_TRYWAIT;
import static io.weft.component.ofi.FabricHeader.FABRIC_TABLE;
import static io.weft.component.ofi.FabricHeader.FI_ADDR_UNSPEC;
import static io.weft.component.ofi.FabricHeader.FI_EAGAIN;
import static io.weft.component.ofi.FabricHeader.FI_EAVAIL;
import static io.weft.component.ofi.FabricHeader.INFO_TX_ATTR;
import static io.weft.component.ofi.FabricHeader.TAGGED_OPS_INJECT;
import static io.weft.component.ofi.FabricHeader.TAGGED_OPS_RECV;
import static io.weft.component.ofi.FabricHeader.TAGGED_OPS_SEND;
import static io.weft.component.ofi.FabricHeader.TX_INJECT_SIZE;

import io.weft.internal.fabric.FabricErrors;
import io.weft.internal.ffi.NativeMemory;
import io.weft.support.fabric.DedicatedEndpoint;
import io.weft.support.fabric.Endpoint;
import io.weft.support.fabric.Slots;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;

/**
 * A libfabric endpoint with one peer. A message's tag holds its slot and its note, and the receive
 * for each slot matches only the slot's bits. The control slot has one receive posted at a time.
 */
final class OfiEndpoint implements DedicatedEndpoint {
  private static final long NOTE_MASK = (1L << NOTE_BITS) - 1;
  private static final int BATCH = 8;
  private static final int SLOTS = Slots.CONTROL + 1;

  private final ProviderInfo provider;
  private final Slots slots;
  private final EndpointResources resources;
  private final Function send;
  private final Function inject;
  private final Function receive;
  private final Function read;
  private final Function tryWait;
  private final long injectBytes;
  private final long entries;
  private final long waitList;
  private final byte[] name;

  /** The provider's scratch space for each slot's receive, and then for each slot's send. */
  private final long contexts;

  /** A bit for each slot whose send has not completed, and for each whose receive is not posted. */
  private int sending;

  private int unposted;
  private long peer;

  OfiEndpoint(ProviderInfo provider, Slots slots) throws IOException {
    this.provider = provider;
    this.slots = slots;
    resources = new EndpointResources(provider.info(), slots);
    try {
      long tagged = EP_TAGGED.get(resources.endpoint);
      send = TAGGED_OPS_SEND.function(tagged);
      inject = TAGGED_OPS_INJECT.function(tagged);
      receive = TAGGED_OPS_RECV.function(tagged);
      read = CQ_OPS_READ.function(CQ_TABLE.get(resources.completions));
      tryWait = FABRIC_OPS_TRYWAIT.function(FABRIC_TABLE.get(resources.fabric));
      injectBytes = TX_INJECT_SIZE.get(INFO_TX_ATTR.get(provider.info()));
      entries = resources.memory.allocate(BATCH * ENTRY.bytes());
      contexts = resources.memory.allocate(2 * SLOTS * CONTEXT.bytes());
      waitList = resources.memory.word();
      NativeMemory.writeWord(waitList, resources.completions);
      name = ownName();
    } catch (IOException | RuntimeException e) {
      resources.close();
      throw e;
    }
  }

  private byte[] ownName() throws IOException {
    long buffer = resources.memory.allocate(OfiAddress.MAX_NAME_BYTES);
    long length = resources.memory.word();
    NativeMemory.writeWord(length, OfiAddress.MAX_NAME_BYTES);
    Function getName = CM_OPS_GETNAME.function(EP_CM.get(resources.endpoint));
    Libfabric.run("fi_getname", getName, resources.endpoint, buffer, length);
    return NativeMemory.read(buffer, NativeMemory.readWord(length));
  }

  @Override
  public byte[] address() {
    return new OfiAddress(provider.provider(), provider.addressBytes(), name).encode();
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
    byte[] peersName =
        Arrays.copyOf(OfiAddress.decode(peersAddress).name(), OfiAddress.MAX_NAME_BYTES);
    long result = resources.memory.word();
    Function insert = AV_OPS_INSERT.function(AV_TABLE.get(resources.addresses));
    if ((int)
            Libfabric.call(insert, resources.addresses, resources.memory.copy(peersName), 1, result)
        != 1) {
      throw FabricErrors.unreachable(
          describe(), new IOException("fi_av_insert refused the peer's address"));
    }
    peer = NativeMemory.readWord(result);
    unposted = (1 << SLOTS) - 1;
    postReceives();
  }

  @Override
  public boolean send(int slot, int length, int note) throws IOException {
    long tag = Integer.toUnsignedLong(Endpoint.label(slot, note));
    long from = slots.outgoing(slot);
    if (length <= injectBytes) {
      return accepted(inject.call(resources.endpoint, from, length, peer, tag, 0, 0, 0));
    }
    if ((sending & 1 << slot) != 0) {
      return false;
    }
    long context = context(SLOTS + slot);
    boolean taken =
        accepted(
            send.call(
                resources.endpoint, from, length, resources.registration, peer, tag, context, 0));
    sending |= taken ? 1 << slot : 0;
    return taken;
  }

  @Override
  public void restock(int slot) throws IOException {
    unposted |= 1 << slot;
    postReceives();
  }

  private void postReceives() throws IOException {
    for (; unposted != 0; unposted &= unposted - 1) {
      int slot = Integer.numberOfTrailingZeros(unposted);
      boolean control = slot == Slots.CONTROL;
      long status =
          receive.call(
              resources.endpoint,
              slots.incoming(control ? 0 : slot),
              control ? 0 : slots.slotBytes(),
              resources.registration,
              FI_ADDR_UNSPEC,
              Integer.toUnsignedLong(Endpoint.label(slot, 0)),
              NOTE_MASK,
              context(slot));
      if (!accepted(status)) {
        return;
      }
    }
  }

  private static boolean accepted(long status) throws IOException {
    if (status != -FI_EAGAIN) {
      Libfabric.check("the peer is lost", status);
    }
    return status == 0;
  }

  private long context(int index) {
    return contexts + (long) index * CONTEXT.bytes();
  }

  @Override
  public void poll(Arrivals arrivals) throws IOException {
    for (boolean more = true; more; ) {
      postReceives();
      long count = read.call(resources.completions, entries, BATCH);
      if (count == -FI_EAVAIL) {
        throw readError();
      }
      Libfabric.check("fi_cq_read", count == -FI_EAGAIN ? 0 : count);
      for (long i = 0; i < count; i++) {
        take(entries + i * ENTRY.bytes(), arrivals);
      }
      more = count == BATCH || (count > 0 && unposted != 0);
    }
  }

  private void take(long entry, Arrivals arrivals) throws IOException {
    int index = (int) ((ENTRY_CONTEXT.get(entry) - contexts) / CONTEXT.bytes());
    if (index >= SLOTS) {
      sending &= ~(1 << (index - SLOTS));
      return;
    }
    unposted |= index == Slots.CONTROL ? 1 << index : 0;
    arrivals.arrived(
        index, (int) ENTRY_LEN.get(entry), Endpoint.noteOf((int) ENTRY_TAG.get(entry)));
  }

  private IOException readError() throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      long error = memory.allocate(ERROR);
      CQ_OPS_READERR
          .function(CQ_TABLE.get(resources.completions))
          .call(resources.completions, error, 0);
      return new IOException(
          "the peer is lost: " + Libfabric.describe(Math.abs(ERROR_CODE.get(error))));
    }
  }

  @Override
  public int descriptor() {
    return resources.descriptor;
  }

  @Override
  public boolean arm() throws IOException {
    int status = (int) tryWait.call(resources.fabric, waitList, 1);
    return accepted(status) && unposted == 0;
  }

  @Override
  public void close() {
    resources.close();
  }
}
