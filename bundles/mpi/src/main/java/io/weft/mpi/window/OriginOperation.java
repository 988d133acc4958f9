package io.weft.mpi.window;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.Transfer;
import io.weft.mpi.progress.ProgressTask;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One RMA request at its origin, until the reply has arrived. Guarded by the engine's lock. */
final class OriginOperation implements ProgressTask {
  private final int target;
  private final OriginBuffer result;
  private final List<Transfer> transfers = new ArrayList<>(3);
  private final Transfer reply;

  /** Where the reply goes if the result is not contiguous. */
  private final @Nullable MemorySegment replyBuffer;

  private @Nullable Fault failure;

  /** Sends the request. A target replies in the order of the requests. */
  OriginOperation(
      Context context,
      int target,
      byte[] request,
      @Nullable MemorySegment operand,
      OriginBuffer result,
      long resultBytes) {
    this.target = target;
    this.result = result;
    MemorySegment room = result.inPlace(resultBytes);
    replyBuffer = room == null ? Buffers.allocate(resultBytes) : null;
    reply =
        context
            .collective()
            .receive(
                target,
                Channel.ANY,
                room != null ? room : requireNonNull(replyBuffer),
                0,
                resultBytes);
    transfers.add(reply);
    transfers.add(
        context
            .user()
            .send(target, RmaRequest.TAG, MemorySegment.ofArray(request), 0, request.length));
    if (operand != null) {
      transfers.add(
          context.user().send(target, RmaRequest.OPERAND_TAG, operand, 0, operand.byteSize()));
    }
  }

  @Override
  public boolean advance() {
    for (Transfer transfer : transfers) {
      if (!transfer.isDone()) {
        return false;
      }
    }
    if (!transfers.isEmpty()) {
      conclude();
    }
    return true;
  }

  private void conclude() {
    transfers.forEach(transfer -> failure = failure != null ? failure : transfer.failure());
    ErrorClass outcome = ErrorClass.of(reply.tag());
    if (failure == null && outcome != ErrorClass.SUCCESS) {
      String why =
          outcome == ErrorClass.RMA_RANGE
              ? " has no memory attached where it was accessed"
              : " could not carry out an access";
      failure = new Fault(outcome, "rank " + target + why);
    }
    if (failure == null && replyBuffer != null) {
      Buffers.unpack(replyBuffer, 0, replyBuffer.byteSize(), result.buffer(), 0, result.type());
    }
    transfers.forEach(Transfer::release);
    transfers.clear();
  }

  /** Returns why it failed, once it has finished. */
  @Nullable Fault failure() {
    return failure;
  }
}
