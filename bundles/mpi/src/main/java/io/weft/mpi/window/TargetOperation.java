package io.weft.mpi.window;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.p2p.Transfer;
import io.weft.mpi.progress.ProgressTask;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One RMA request at its target, from its arrival to its reply. The reply's tag is the error class.
 * The data changes in one step under the engine's lock, which makes accumulations atomic.
 */
final class TargetOperation implements ProgressTask {
  private final Context context;
  private final WindowMemory memory;
  private final WindowLocks locks;
  private final int origin;

  /** The request's receive, then the operand's, and then the reply's send. */
  private Transfer transfer;

  private @Nullable RmaRequest request;
  private List<MemorySegment> segments = List.of();
  private MemorySegment operand = Buffers.NOTHING;
  private ErrorClass outcome = ErrorClass.SUCCESS;
  private boolean replied;

  TargetOperation(
      Context context, WindowMemory memory, WindowLocks locks, int origin, Transfer receive) {
    this.context = context;
    this.memory = memory;
    this.locks = locks;
    this.origin = origin;
    this.transfer = receive;
  }

  @Override
  public boolean advance() {
    while (transfer.isDone()) {
      if (replied) {
        transfer.release();
        return true;
      }
      try {
        Fault failure = transfer.failure();
        if (outcome != ErrorClass.SUCCESS || failure != null) {
          outcome = outcome == ErrorClass.SUCCESS ? ErrorClass.OTHER : outcome;
          reply(Buffers.NOTHING);
        } else if (request == null) {
          request = RmaRequest.decode(transfer.data());
          prepare(request);
        } else if (isAdmitted(request.kind())) {
          reply(apply(request));
        } else {
          return false;
        }
      } catch (Fault fault) {
        outcome = fault.errorClass();
      }
    }
    return false;
  }

  private void prepare(RmaRequest request) {
    try {
      segments = memory.find(request.runs());
      operand =
          isStraightPut(request)
              ? segments.getFirst()
              : Buffers.allocate(request.kind().operands * request.runs().bytes());
    } finally {
      // The operand of a refused request is received too, or it would be mistaken for the next
      // one's.
      if (request.kind().operands > 0) {
        transfer.release();
        transfer =
            context.user().receive(origin, RmaRequest.OPERAND_TAG, operand, 0, operand.byteSize());
      }
    }
  }

  private boolean isStraightPut(RmaRequest request) {
    return request.kind() == RmaRequest.Kind.PUT && segments.size() == 1;
  }

  private boolean isAdmitted(RmaRequest.Kind kind) {
    return switch (kind) {
      case LOCK_SHARED, LOCK_EXCLUSIVE ->
          locks.lock(origin, kind == RmaRequest.Kind.LOCK_EXCLUSIVE);
      case START -> locks.isPostedFor(origin);
      default -> true;
    };
  }

  /** Does what was asked, and returns the data of the reply. */
  private MemorySegment apply(RmaRequest request) {
    if (request.kind() == RmaRequest.Kind.GET && segments.size() == 1) {
      return segments.getFirst();
    }
    MemorySegment before = request.kind().fetches ? gather(request) : Buffers.NOTHING;
    long bytes = before.byteSize();
    switch (request.kind()) {
      case PUT -> {
        if (!isStraightPut(request)) {
          scatter(operand);
        }
      }
      case ACCUMULATE, FETCH_AND_ACCUMULATE -> accumulate(request);
      case COMPARE_AND_SWAP -> {
        if (operand.asSlice(bytes).mismatch(before) < 0) {
          scatter(operand);
        }
      }
      case UNLOCK -> locks.unlock(origin);
      case COMPLETE -> locks.complete(origin);
      case GET, FETCH, LOCK_SHARED, LOCK_EXCLUSIVE, START -> {}
    }
    return before;
  }

  private void accumulate(RmaRequest request) {
    MemorySegment data = segments.size() == 1 ? segments.getFirst() : gather(request);
    request.operator().on(request.element()).combine(operand, 0, data, 0, data.byteSize());
    if (segments.size() != 1) {
      scatter(data);
    }
  }

  private MemorySegment gather(RmaRequest request) {
    MemorySegment packed = Buffers.allocate(request.runs().bytes());
    long at = 0;
    for (MemorySegment segment : segments) {
      MemorySegment.copy(segment, 0, packed, at, segment.byteSize());
      at += segment.byteSize();
    }
    return packed;
  }

  private void scatter(MemorySegment packed) {
    long at = 0;
    for (MemorySegment segment : segments) {
      MemorySegment.copy(packed, at, segment, 0, segment.byteSize());
      at += segment.byteSize();
    }
  }

  private void reply(MemorySegment data) {
    transfer.release();
    transfer = context.collective().send(origin, outcome.code(), data, 0, data.byteSize());
    replied = true;
    // It may have released a lock for which another request waits.
    context.progress().wake();
  }
}
