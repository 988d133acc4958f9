package io.weft.component.rdma;

import static io.weft.component.rdma.VerbsHeader.CONTEXT_POLL_CQ;
import static io.weft.component.rdma.VerbsHeader.CONTEXT_POST_RECV;
import static io.weft.component.rdma.VerbsHeader.CONTEXT_POST_SEND;
import static io.weft.component.rdma.VerbsHeader.CONTEXT_REQ_NOTIFY_CQ;
import static io.weft.component.rdma.VerbsHeader.IBV_SEND_INLINE;
import static io.weft.component.rdma.VerbsHeader.IBV_SEND_SIGNALED;
import static io.weft.component.rdma.VerbsHeader.IBV_SEND_SOLICITED;
import static io.weft.component.rdma.VerbsHeader.IBV_WC_RECV;
import static io.weft.component.rdma.VerbsHeader.IBV_WC_RETRY_EXC_ERR;
import static io.weft.component.rdma.VerbsHeader.IBV_WC_SUCCESS;
import static io.weft.component.rdma.VerbsHeader.IBV_WR_RDMA_WRITE_WITH_IMM;
import static io.weft.component.rdma.VerbsHeader.IBV_WR_SEND_WITH_IMM;
import static io.weft.component.rdma.VerbsHeader.RECV_WR;
import static io.weft.component.rdma.VerbsHeader.RECV_WR_NEXT;
import static io.weft.component.rdma.VerbsHeader.SEND_WR;
import static io.weft.component.rdma.VerbsHeader.SEND_WR_FLAGS;
import static io.weft.component.rdma.VerbsHeader.SEND_WR_ID;
import static io.weft.component.rdma.VerbsHeader.SEND_WR_IMM_DATA;
import static io.weft.component.rdma.VerbsHeader.SEND_WR_NUM_SGE;
import static io.weft.component.rdma.VerbsHeader.SEND_WR_OPCODE;
import static io.weft.component.rdma.VerbsHeader.SEND_WR_REMOTE_ADDR;
import static io.weft.component.rdma.VerbsHeader.SEND_WR_RKEY;
import static io.weft.component.rdma.VerbsHeader.SEND_WR_SG_LIST;
import static io.weft.component.rdma.VerbsHeader.SGE;
import static io.weft.component.rdma.VerbsHeader.SGE_ADDR;
import static io.weft.component.rdma.VerbsHeader.SGE_LENGTH;
import static io.weft.component.rdma.VerbsHeader.SGE_LKEY;
import static io.weft.component.rdma.VerbsHeader.WC;
import static io.weft.component.rdma.VerbsHeader.WC_BYTE_LEN;
import static io.weft.component.rdma.VerbsHeader.WC_ID;
import static io.weft.component.rdma.VerbsHeader.WC_IMM_DATA;
import static io.weft.component.rdma.VerbsHeader.WC_OPCODE;
import static io.weft.component.rdma.VerbsHeader.WC_STATUS;

import io.weft.internal.ffi.NativeMemory;
import io.weft.spi.Deadline;
import io.weft.support.fabric.Endpoint;
import io.weft.support.fabric.Slots;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.nio.ByteOrder;
import java.time.Duration;

/**
 * Posts the work requests of one queue pair, and polls their completions. A slot is one RDMA WRITE
 * into the peer's ring, with its number and note as the immediate value. An empty message is a
 * SEND. Either consumes one zero-length receive.
 */
final class WorkQueues {
  /** The libibverbs objects of the queue pair, and the key of its send ring. */
  record Handles(long context, long channel, long completions, long pair, long localKey) {}

  /** Of each queue: the slots, and room for the notes between them. */
  static final int DEPTH = 64;

  /** A completion frees the sends before it too, and credit tells when a slot is free. */
  private static final int SENDS_PER_SIGNAL = 16;

  /** Receives are posted in chains of this many, and completions are taken as many at a time. */
  private static final int BATCH = 16;

  private static final Duration TIME_TO_DRAIN = Duration.ofMillis(20);

  private static final Endpoint.Arrivals IGNORED =
      new Endpoint.Arrivals() {
        @Override
        public void arrived(int slot, int length, int note) {}

        @Override
        public void failed(IOException cause) {}
      };

  private final Handles handles;
  private final Slots slots;
  private final int inlineBytes;
  private final Function getCqEvent = Verbs.LIBRARY.function("ibv_get_cq_event");
  private final Function ackCqEvents = Verbs.LIBRARY.function("ibv_ack_cq_events");

  // These are inline functions in the header, which call through the context.
  private final Function postSend;
  private final Function postRecv;
  private final Function pollCq;
  private final Function notifyCq;

  private final long request;
  private final long sge;
  private final long receives;
  private final long completed;
  private final long result;
  private final long otherResult;

  private long peersRing;
  private long posted;
  private long lastSignalled;
  private long finished;
  private int receivesUsed = DEPTH;
  private boolean broken;

  WorkQueues(Handles handles, Slots slots, int inlineBytes, NativeMemory memory)
      throws IOException {
    this.handles = handles;
    this.slots = slots;
    this.inlineBytes = inlineBytes;
    postSend = CONTEXT_POST_SEND.function(handles.context);
    postRecv = CONTEXT_POST_RECV.function(handles.context);
    pollCq = CONTEXT_POLL_CQ.function(handles.context);
    notifyCq = CONTEXT_REQ_NOTIFY_CQ.function(handles.context);
    request = memory.allocate(SEND_WR);
    sge = memory.allocate(SGE);
    receives = memory.allocate(BATCH * RECV_WR.bytes());
    completed = memory.allocate(BATCH * WC.bytes());
    result = memory.word();
    otherResult = memory.word();
    SEND_WR_SG_LIST.set(request, sge);
    SGE_LKEY.set(sge, handles.localKey);
    for (long i = 1; i < BATCH; i++) {
      RECV_WR_NEXT.set(receives + (i - 1) * RECV_WR.bytes(), receives + i * RECV_WR.bytes());
    }
    postReceives();
  }

  void setRemoteRing(long ring, long key) {
    peersRing = ring;
    SEND_WR_RKEY.set(request, key);
  }

  boolean send(int slot, int length, int note) throws IOException {
    if (posted - finished == DEPTH) {
      return false;
    }
    // Only solicited messages and errors wake a sleeper, so its own completions do not.
    int flags = IBV_SEND_SOLICITED | (length > 0 && length <= inlineBytes ? IBV_SEND_INLINE : 0);
    if (++posted - lastSignalled == SENDS_PER_SIGNAL || slot == Slots.CONTROL) {
      flags |= IBV_SEND_SIGNALED;
      lastSignalled = posted;
    }
    SEND_WR_ID.set(request, posted);
    SEND_WR_FLAGS.set(request, flags);
    SEND_WR_OPCODE.set(request, length > 0 ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_SEND_WITH_IMM);
    SEND_WR_NUM_SGE.set(request, length > 0 ? 1 : 0);
    SEND_WR_IMM_DATA.set(request, bigEndian(Endpoint.label(slot, note)));
    SEND_WR_REMOTE_ADDR.set(request, peersRing + (long) slot * slots.slotBytes());
    SGE_ADDR.set(sge, slots.outgoing(slot));
    SGE_LENGTH.set(sge, length);
    Verbs.check("ibv_post_send", postSend.call(handles.pair, request, result));
    return true;
  }

  private static int bigEndian(int value) {
    return ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? value : Integer.reverseBytes(value);
  }

  void poll(Endpoint.Arrivals arrivals) throws IOException {
    // Posted before the poll, so that posting does not delay a reply.
    postReceives();
    int count;
    do {
      count = (int) pollCq.call(handles.completions, BATCH, completed);
      if (count < 0) {
        throw new IOException("ibv_poll_cq failed with " + count);
      }
      for (long i = 0; i < count; i++) {
        take(completed + i * WC.bytes(), arrivals);
      }
    } while (count == BATCH);
  }

  private void take(long completion, Endpoint.Arrivals arrivals) throws IOException {
    long status = WC_STATUS.get(completion);
    if (status != IBV_WC_SUCCESS) {
      broken = true;
      throw new IOException(
          status == IBV_WC_RETRY_EXC_ERR
              ? "the peer's adapter does not answer"
              : NativeMemory.readString(Verbs.make("ibv_wc_status_str", status)));
    }
    if ((WC_OPCODE.get(completion) & IBV_WC_RECV) == 0) {
      finished = WC_ID.get(completion);
      return;
    }
    receivesUsed++;
    int label = bigEndian((int) WC_IMM_DATA.get(completion));
    arrivals.arrived(
        Endpoint.slotOf(label), (int) WC_BYTE_LEN.get(completion), Endpoint.noteOf(label));
  }

  private void postReceives() throws IOException {
    for (; receivesUsed >= BATCH; receivesUsed -= BATCH) {
      Verbs.check("ibv_post_recv", postRecv.call(handles.pair, receives, result));
    }
  }

  void arm() throws IOException {
    // The channel does not block. An event that is not acknowledged would hang ibv_destroy_cq.
    while ((int) getCqEvent.call(handles.channel, result, otherResult) == 0) {
      ackCqEvents.call(handles.completions, 1);
    }
    Verbs.check("ibv_req_notify_cq", notifyCq.call(handles.completions, 1));
    // Else a writer that fills the last receives would wait for a poll that nothing prompts.
    postReceives();
  }

  /** Gives the last note a moment to arrive, so that the peer need not find out by a timeout. */
  void drain() {
    Deadline deadline = Deadline.after(TIME_TO_DRAIN);
    try {
      while (!broken && finished < lastSignalled && !deadline.expired()) {
        poll(IGNORED);
      }
    } catch (IOException nothingMoreCanArrive) {
      broken = true;
    }
  }
}
