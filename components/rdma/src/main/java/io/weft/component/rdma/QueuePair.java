package io.weft.component.rdma;

import static io.weft.component.rdma.VerbsHeader.CHANNEL_FD;
import static io.weft.component.rdma.VerbsHeader.IBV_ACCESS_LOCAL_WRITE;
import static io.weft.component.rdma.VerbsHeader.IBV_ACCESS_REMOTE_WRITE;
import static io.weft.component.rdma.VerbsHeader.IBV_QPS_INIT;
import static io.weft.component.rdma.VerbsHeader.IBV_QPS_RTR;
import static io.weft.component.rdma.VerbsHeader.IBV_QPS_RTS;
import static io.weft.component.rdma.VerbsHeader.IBV_QPT_RC;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_ACCESS_FLAGS;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_AV;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_DEST_QPN;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_MAX_DEST_RD_ATOMIC;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_MAX_QP_RD_ATOMIC;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_MIN_RNR_TIMER;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_PATH_MTU;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_PKEY_INDEX;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_PORT;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_RETRY_CNT;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_RNR_RETRY;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_RQ_PSN;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_SQ_PSN;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_STATE;
import static io.weft.component.rdma.VerbsHeader.IBV_QP_TIMEOUT;
import static io.weft.component.rdma.VerbsHeader.MR_LKEY;
import static io.weft.component.rdma.VerbsHeader.MR_RKEY;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_ACCESS;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_AH_PORT;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_DEST_QP_NUM;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_DGID;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_DLID;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_HOP_LIMIT;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_IS_GLOBAL;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_MIN_RNR_TIMER;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_PATH_MTU;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_PORT;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_RETRY_CNT;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_RNR_RETRY;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_RQ_PSN;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_SGID_INDEX;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_SQ_PSN;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_STATE;
import static io.weft.component.rdma.VerbsHeader.QP_ATTR_TIMEOUT;
import static io.weft.component.rdma.VerbsHeader.QP_INIT;
import static io.weft.component.rdma.VerbsHeader.QP_INIT_MAX_INLINE_DATA;
import static io.weft.component.rdma.VerbsHeader.QP_INIT_MAX_RECV_SGE;
import static io.weft.component.rdma.VerbsHeader.QP_INIT_MAX_RECV_WR;
import static io.weft.component.rdma.VerbsHeader.QP_INIT_MAX_SEND_SGE;
import static io.weft.component.rdma.VerbsHeader.QP_INIT_MAX_SEND_WR;
import static io.weft.component.rdma.VerbsHeader.QP_INIT_RECV_CQ;
import static io.weft.component.rdma.VerbsHeader.QP_INIT_SEND_CQ;
import static io.weft.component.rdma.VerbsHeader.QP_INIT_TYPE;
import static io.weft.component.rdma.VerbsHeader.QP_NUM;

import io.weft.internal.fabric.FabricErrors;
import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.support.fabric.DedicatedEndpoint;
import io.weft.support.fabric.Slots;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Makes and connects a reliable-connected queue pair, whose {@link WorkQueues} then carry the
 * slots.
 */
final class QueuePair implements DedicatedEndpoint {
  /** Adapters do not say how much they take inline. They refuse a queue pair that asks for more. */
  private static final int[] INLINE_BYTES = {192, 64, 0};

  /** 4.096 µs × 2^16 is 0.27 s for each of 8 tries, so a dead peer is noticed in a few seconds. */
  private static final int ACK_TIMEOUT = 16;

  private static final int RETRIES = 7;

  /** A peer that is paused runs out of receives. 7 means for ever, and 12 every 0.64 ms. */
  private static final int NOT_READY_RETRIES = 7;

  private static final int NOT_READY_TIMER = 12;
  private static final int HOP_LIMIT = 64;
  private static final int PACKET_NUMBERS = 1 << 24;
  private static final int POLLS_PER_EVENT_CHECK = 256;

  private final AdapterPort port;
  private final CleanupStack cleanup = new CleanupStack();
  private final NativeMemory memory = cleanup.own(new NativeMemory());
  private final long domain;
  private final long pair;
  private final int descriptor;
  private final QueuePairAddress address;
  private final WorkQueues queues;
  private int polls;

  /** The cause of a failure, if an asynchronous event has reported one. */
  private volatile @Nullable String fault;

  QueuePair(AdapterPort port, Slots slots) throws IOException {
    this.port = port;
    try {
      AdapterContext adapter = port.adapter();
      adapter.retain();
      cleanup.add(adapter::release);
      long context = adapter.context();
      // A key is valid for every queue pair of its protection domain, so no two peers share one.
      domain = Verbs.make("ibv_alloc_pd", context);
      cleanup.add(() -> Verbs.run("ibv_dealloc_pd", domain));
      long outgoing = register(slots.outgoing(0), slots, 0);
      long incoming =
          register(slots.incoming(0), slots, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
      long channel = Verbs.make("ibv_create_comp_channel", context);
      cleanup.add(() -> Verbs.run("ibv_destroy_comp_channel", channel));
      descriptor = (int) CHANNEL_FD.get(channel);
      Libc.makeNonBlocking(descriptor);
      long completions = Verbs.make("ibv_create_cq", context, 2 * WorkQueues.DEPTH, 0, channel, 0);
      cleanup.add(() -> Verbs.run("ibv_destroy_cq", completions));
      long init = memory.allocate(QP_INIT);
      pair = createPair(init, completions);
      cleanup.add(() -> Verbs.run("ibv_destroy_qp", pair));
      cleanup.add(adapter.watch(completions, cause -> fault = cause));
      cleanup.add(adapter.watch(pair, cause -> fault = cause));
      initialize();
      var handles =
          new WorkQueues.Handles(context, channel, completions, pair, MR_LKEY.get(outgoing));
      queues = new WorkQueues(handles, slots, (int) QP_INIT_MAX_INLINE_DATA.get(init), memory);
      address =
          new QueuePairAddress(
              port.roce(),
              port.gid().routable(),
              port.global(),
              port.gid().bytes(),
              port.lid(),
              port.mtu(),
              QP_NUM.get(pair),
              ThreadLocalRandom.current().nextInt(PACKET_NUMBERS),
              slots.incoming(0),
              MR_RKEY.get(incoming),
              port.name());
    } catch (IOException | RuntimeException e) {
      cleanup.close();
      throw e;
    }
  }

  private long register(long ring, Slots slots, int access) throws IOException {
    long region = Verbs.make("ibv_reg_mr", domain, ring, slots.ringBytes(), access);
    cleanup.add(() -> Verbs.run("ibv_dereg_mr", region));
    return region;
  }

  private long createPair(long init, long completions) throws IOException {
    int errno = 0;
    for (int inline : INLINE_BYTES) {
      QP_INIT_TYPE.set(init, IBV_QPT_RC);
      QP_INIT_SEND_CQ.set(init, completions);
      QP_INIT_RECV_CQ.set(init, completions);
      QP_INIT_MAX_SEND_WR.set(init, WorkQueues.DEPTH);
      QP_INIT_MAX_RECV_WR.set(init, WorkQueues.DEPTH);
      QP_INIT_MAX_SEND_SGE.set(init, 1);
      QP_INIT_MAX_RECV_SGE.set(init, 1);
      QP_INIT_MAX_INLINE_DATA.set(init, inline);
      var outcome = Verbs.attempt("ibv_create_qp", domain, init);
      if (outcome.value() != 0) {
        return outcome.value();
      }
      errno = outcome.errno();
    }
    throw Verbs.failure("ibv_create_qp", errno);
  }

  private void initialize() throws IOException {
    long attr = memory.allocate(QP_ATTR);
    QP_ATTR_PORT.set(attr, port.number());
    QP_ATTR_ACCESS.set(attr, IBV_ACCESS_REMOTE_WRITE);
    move(attr, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
  }

  @Override
  public void connect(byte[] peersAddress) throws IOException {
    QueuePairAddress peer = QueuePairAddress.decode(peersAddress);
    long attr = memory.allocate(QP_ATTR);
    QP_ATTR_PATH_MTU.set(attr, Math.min(port.mtu(), peer.mtu()));
    QP_ATTR_DEST_QP_NUM.set(attr, peer.queuePair());
    QP_ATTR_RQ_PSN.set(attr, peer.firstPacket());
    QP_ATTR_MIN_RNR_TIMER.set(attr, NOT_READY_TIMER);
    QP_ATTR_AH_PORT.set(attr, port.number());
    QP_ATTR_DLID.set(attr, peer.lid());
    if (port.global() || peer.global()) {
      QP_ATTR_IS_GLOBAL.set(attr, 1);
      QP_ATTR_SGID_INDEX.set(attr, port.gid().index());
      QP_ATTR_HOP_LIMIT.set(attr, HOP_LIMIT);
      NativeMemory.write(QP_ATTR_DGID.in(attr), peer.gid());
    }
    try {
      move(
          attr,
          IBV_QPS_RTR,
          IBV_QP_AV
              | IBV_QP_PATH_MTU
              | IBV_QP_DEST_QPN
              | IBV_QP_RQ_PSN
              | IBV_QP_MAX_DEST_RD_ATOMIC
              | IBV_QP_MIN_RNR_TIMER);
    } catch (IOException e) {
      throw FabricErrors.unreachable(describe(), e);
    }
    QP_ATTR_TIMEOUT.set(attr, ACK_TIMEOUT);
    QP_ATTR_RETRY_CNT.set(attr, RETRIES);
    QP_ATTR_RNR_RETRY.set(attr, NOT_READY_RETRIES);
    QP_ATTR_SQ_PSN.set(attr, address.firstPacket());
    move(
        attr,
        IBV_QPS_RTS,
        IBV_QP_TIMEOUT
            | IBV_QP_RETRY_CNT
            | IBV_QP_RNR_RETRY
            | IBV_QP_SQ_PSN
            | IBV_QP_MAX_QP_RD_ATOMIC);
    queues.setRemoteRing(peer.ring(), peer.key());
  }

  private void move(long attr, int state, int mask) throws IOException {
    QP_ATTR_STATE.set(attr, state);
    Verbs.run("ibv_modify_qp", pair, attr, IBV_QP_STATE | mask);
  }

  @Override
  public byte[] address() {
    return address.encode();
  }

  @Override
  public List<InetAddress> ipAddresses() {
    return port.gid().address().stream().toList();
  }

  @Override
  public String describe() {
    return port.toString();
  }

  @Override
  public boolean send(int slot, int length, int note) throws IOException {
    return queues.send(slot, length, note);
  }

  /** The peer writes straight into the ring. */
  @Override
  public void restock(int slot) {}

  @Override
  public void poll(Arrivals arrivals) throws IOException {
    if (++polls % POLLS_PER_EVENT_CHECK == 0) {
      port.adapter().readEventsIfDue();
    }
    try {
      queues.poll(arrivals);
    } catch (IOException e) {
      // After such an event, completions say only that their requests were flushed.
      port.adapter().readEvents();
      throw fault == null ? e : new IOException(fault, e);
    }
    if (fault != null) {
      throw new IOException(fault);
    }
  }

  @Override
  public int descriptor() {
    return descriptor;
  }

  @Override
  public boolean arm() throws IOException {
    // Each heartbeat of an idle connection ends here.
    port.adapter().readEventsIfDue();
    queues.arm();
    return true;
  }

  @Override
  public void close() {
    if (fault == null) {
      queues.drain();
    }
    cleanup.close();
  }
}
