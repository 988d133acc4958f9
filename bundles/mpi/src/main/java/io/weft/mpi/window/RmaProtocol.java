package io.weft.mpi.window;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.UnexpectedMessage;
import io.weft.mpi.progress.ProgressTask;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A window's messages at one rank: the requests that it has sent, and those that it serves. Any
 * thread that makes progress advances it. The callers hold the engine's lock.
 */
final class RmaProtocol implements ProgressTask {
  /** An origin waits rather than have more under way, which also bounds a target's queue. */
  private static final int MAX_PENDING_REQUESTS = 256;

  private static final long MAX_PENDING_BYTES = 16 << 20;

  final WindowMemory memory = new WindowMemory();
  final WindowLocks locks = new WindowLocks();

  private final Context context;
  private final RankQueues incoming = new RankQueues();
  private final RankQueues outgoing = new RankQueues();
  private int pendingRequests;
  private long pendingBytes;
  private boolean closed;

  /** The first failure of an access that no call has reported yet. */
  private @Nullable Fault failure;

  RmaProtocol(Context context) {
    this.context = context;
  }

  @Override
  public boolean advance() {
    if (closed) {
      return true;
    }
    Channel channel = context.user();
    for (UnexpectedMessage request;
        (request = channel.take(Channel.ANY, RmaRequest.TAG)) != null; ) {
      int origin = request.source();
      incoming.add(
          origin,
          new TargetOperation(context, memory, locks, origin, channel.receive(request, null)));
    }
    incoming.advance();
    outgoing.advance();
    return false;
  }

  void send(int target, RmaRequest.Kind kind) {
    send(target, RmaRequest.of(kind, AddressRuns.NONE), Buffers.NOTHING, OriginBuffer.NONE);
  }

  /** Sends a request, once flow control allows it. The task throws if the request fails. */
  ProgressTask send(int target, RmaRequest request, MemorySegment operand, OriginBuffer result) {
    byte[] encoded = request.encode();
    long resultBytes = request.kind().fetches ? request.runs().bytes() : 0;
    long cost = encoded.length + operand.byteSize() + resultBytes;
    context
        .progress()
        .await(() -> pendingRequests < MAX_PENDING_REQUESTS && pendingBytes < MAX_PENDING_BYTES);
    OriginOperation access =
        new OriginOperation(
            context,
            target,
            encoded,
            request.kind().operands > 0 ? operand : null,
            result,
            resultBytes);
    pendingRequests++;
    pendingBytes += cost;
    outgoing.add(target, new PendingRequest(access, cost));
    context.progress().wake();
    return () -> {
      boolean done = access.advance();
      Fault fault = access.failure();
      if (fault != null) {
        failure = fault.equals(failure) ? null : failure;
        throw fault;
      }
      return done;
    };
  }

  /** Waits for the requests sent so far to those ranks, and throws if any request has failed. */
  void flush(List<Integer> targets) {
    for (ProgressTask last :
        targets.stream().map(outgoing::last).filter(Objects::nonNull).toList()) {
      context.progress().await(() -> ((PendingRequest) last).settled);
    }
    Fault fault = failure;
    failure = null;
    if (fault != null) {
      throw fault;
    }
  }

  void flushAll() {
    flush(outgoing.ranks());
  }

  void close() {
    closed = true;
    context.progress().wake();
  }

  /** An access, and the bytes that it counts against the limit. */
  private final class PendingRequest implements ProgressTask {
    private final OriginOperation access;
    private final long cost;
    private boolean settled;

    PendingRequest(OriginOperation access, long cost) {
      this.access = access;
      this.cost = cost;
    }

    @Override
    public boolean advance() {
      settled = access.advance();
      if (settled) {
        pendingRequests--;
        pendingBytes -= cost;
        failure = failure != null ? failure : access.failure();
      }
      return settled;
    }
  }

  /**
   * A queue of tasks for each rank, of which only the first is advanced. Under the engine's lock.
   */
  private static final class RankQueues {
    private final Map<Integer, ArrayDeque<ProgressTask>> busy = new LinkedHashMap<>();

    void add(int rank, ProgressTask task) {
      busy.computeIfAbsent(rank, _ -> new ArrayDeque<>()).add(task);
    }

    void advance() {
      if (!busy.isEmpty()) {
        busy.values().removeIf(RankQueues::drain);
      }
    }

    private static boolean drain(ArrayDeque<ProgressTask> queue) {
      while (!queue.isEmpty() && queue.getFirst().advance()) {
        queue.removeFirst();
      }
      return queue.isEmpty();
    }

    /** Returns the task that was added last for a rank, unless that has finished. */
    @Nullable ProgressTask last(int rank) {
      ArrayDeque<ProgressTask> queue = busy.get(rank);
      return queue == null ? null : queue.getLast();
    }

    List<Integer> ranks() {
      return List.copyOf(busy.keySet());
    }
  }
}
