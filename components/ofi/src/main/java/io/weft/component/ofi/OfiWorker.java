package io.weft.component.ofi;

import static io.weft.component.ofi.FabricHeader.CONTEXT;
import static io.weft.component.ofi.FabricHeader.CQ_OPS_READ;
import static io.weft.component.ofi.FabricHeader.CQ_OPS_READERR;
import static io.weft.component.ofi.FabricHeader.CQ_TABLE;
import static io.weft.component.ofi.FabricHeader.ENTRY;
import static io.weft.component.ofi.FabricHeader.ENTRY_CONTEXT;
import static io.weft.component.ofi.FabricHeader.ENTRY_LEN;
import static io.weft.component.ofi.FabricHeader.ENTRY_TAG;
import static io.weft.component.ofi.FabricHeader.ERROR;
import static io.weft.component.ofi.FabricHeader.ERROR_CODE;
import static io.weft.component.ofi.FabricHeader.ERROR_CONTEXT;
import static io.weft.component.ofi.FabricHeader.FI_EAGAIN;
import static io.weft.component.ofi.FabricHeader.FI_EAVAIL;
import static java.util.Objects.requireNonNull;

import io.weft.internal.ffi.NativeMemory;
import io.weft.support.fabric.Endpoint;
import io.weft.support.fabric.FabricWorker;
import io.weft.support.fabric.Slots;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A libfabric endpoint and its completion queue. It carries one connection on a software provider,
 * and many on hardware, where endpoints are scarce and pin much memory. The context of an operation
 * tells which {@link OfiEndpoint} its completion is for.
 */
final class OfiWorker implements FabricWorker {
  /** Of cxi's 48 bits of tag, a label takes 32. */
  static final int CONNECTION_IDS = 1 << 16;

  /** Bounds the peers' addresses, and the late messages that no receive will ever match. */
  private static final int MAX_OPENED = 4096;

  /** One for each bit of {@link #unposted}. */
  private static final int MAX_CONNECTIONS = Long.SIZE;

  private static final int BATCH = 8;

  private final ProviderInfo provider;
  private final WorkerResources resources;
  private final Function read;
  private final long entries;
  private final long contexts;

  /** A closed endpoint keeps its place until the provider has returned all its contexts. */
  private final @Nullable OfiEndpoint[] endpoints;

  /** Random, since an adapter reuses the address of a closed worker, to which peers still send. */
  private final int firstId = ThreadLocalRandom.current().nextInt(CONNECTION_IDS);

  /** A bit for each endpoint that has a receive to post. */
  private long unposted;

  private int opened;
  private int occupied;
  private volatile boolean retired;

  OfiWorker(ProviderInfo provider) throws IOException {
    this.provider = provider;
    int capacity =
        provider.isShared()
            ? Math.clamp(provider.queueDepth() / OfiEndpoint.SLOTS, 1, MAX_CONNECTIONS)
            : 1;
    endpoints = new OfiEndpoint[capacity];
    resources = new WorkerResources(provider, capacity);
    try {
      read = CQ_OPS_READ.function(CQ_TABLE.get(resources.completions));
      entries = resources.memory.allocate(BATCH * ENTRY.bytes());
      contexts = resources.memory.allocate(capacity * OfiEndpoint.CONTEXTS * CONTEXT.bytes());
    } catch (RuntimeException e) {
      resources.close();
      throw e;
    }
  }

  @Override
  public Endpoint open(Slots slots, Endpoint.Arrivals arrivals) throws IOException {
    int index = 0;
    while (endpoints[index] != null) {
      index++;
    }
    long bit = 1L << index;
    var place =
        new OfiEndpoint.Place(
            (firstId + opened) % CONNECTION_IDS,
            contexts + (long) index * OfiEndpoint.CONTEXTS * CONTEXT.bytes(),
            () -> unposted |= bit,
            () -> vacate(bit));
    OfiEndpoint endpoint = new OfiEndpoint(provider, resources, place, slots, arrivals);
    endpoints[index] = endpoint;
    opened++;
    count(1);
    return endpoint;
  }

  private void vacate(long bit) {
    endpoints[Long.numberOfTrailingZeros(bit)] = null;
    unposted &= ~bit;
    count(-1);
  }

  private void count(int change) {
    occupied += change;
    retired = occupied == endpoints.length || opened == MAX_OPENED;
  }

  @Override
  public boolean isRetired() {
    return retired;
  }

  @Override
  public void poll() throws IOException {
    for (boolean more = true; more; ) {
      postReceives();
      long count = read.call(resources.completions, entries, BATCH);
      if (count == -FI_EAVAIL) {
        more = takeError();
        continue;
      }
      Libfabric.check("fi_cq_read", count == -FI_EAGAIN ? 0 : count);
      for (long entry = entries; entry < entries + count * ENTRY.bytes(); entry += ENTRY.bytes()) {
        long context = ENTRY_CONTEXT.get(entry);
        OfiEndpoint owner = ownerOf(context);
        if (owner != null) {
          owner.completed(context, (int) ENTRY_LEN.get(entry), (int) ENTRY_TAG.get(entry));
        }
      }
      more = count == BATCH || (count > 0 && unposted != 0);
    }
  }

  private void postReceives() {
    long waiting = unposted;
    unposted = 0;
    for (; waiting != 0; waiting &= waiting - 1) {
      requireNonNull(endpoints[Long.numberOfTrailingZeros(waiting)]).postReceivesOrFail();
    }
  }

  private @Nullable OfiEndpoint ownerOf(long context) {
    long index = Math.floorDiv(context - contexts, OfiEndpoint.CONTEXTS * CONTEXT.bytes());
    return index >= 0 && index < endpoints.length ? endpoints[(int) index] : null;
  }

  /** Returns whether there was one. */
  private boolean takeError() throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      // The struct has grown since.
      long error = memory.allocate(2 * ERROR.bytes());
      Function readError = CQ_OPS_READERR.function(CQ_TABLE.get(resources.completions));
      long count = readError.call(resources.completions, error, 0);
      Libfabric.check("fi_cq_readerr", count == -FI_EAGAIN ? 0 : count);
      if (count <= 0) {
        return false;
      }
      var failure =
          new IOException(
              "the peer is lost: " + Libfabric.describe(Math.abs(ERROR_CODE.get(error))));
      if (!provider.isShared()) {
        throw failure;
      }
      // Only an injected note has no owner. A later one repeats it, or its peer times out.
      OfiEndpoint owner = ownerOf(ERROR_CONTEXT.get(error));
      if (owner != null) {
        owner.failed(ERROR_CONTEXT.get(error), failure);
      }
      return true;
    }
  }

  @Override
  public int descriptor() {
    return resources.descriptor;
  }

  @Override
  public boolean arm() throws IOException {
    return resources.tryWait() && unposted == 0;
  }

  @Override
  public void close() {
    resources.close();
  }
}
