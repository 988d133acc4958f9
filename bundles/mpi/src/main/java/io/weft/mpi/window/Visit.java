package io.weft.mpi.window;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Task;
import io.weft.mpi.engine.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One order at its target, from its arrival to its reply. The reply's tag is the class of error.
 * The data changes in one turn under the engine's lock, which makes accumulations atomic.
 */
final class Visit implements Task {
  private final Context context;
  private final Memory memory;
  private final Doors doors;
  private final int origin;

  /** The order's receive, then the operand's, and then the reply's send. */
  private Transfer transfer;

  private @Nullable Order order;
  private List<MemorySegment> places = List.of();
  private MemorySegment operand = Buffers.NOTHING;
  private ErrorClass outcome = ErrorClass.SUCCESS;
  private boolean replied;

  Visit(Context context, Memory memory, Doors doors, int origin, Transfer receive) {
    this.context = context;
    this.memory = memory;
    this.doors = doors;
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
        } else if (order == null) {
          order = Order.decode(transfer.data());
          prepare(order);
        } else if (isAdmitted(order.kind())) {
          reply(apply(order));
        } else {
          return false;
        }
      } catch (Fault fault) {
        outcome = fault.errorClass();
      }
    }
    return false;
  }

  private void prepare(Order order) {
    try {
      places = memory.find(order.runs());
      operand =
          isStraightPut(order)
              ? places.getFirst()
              : Buffers.allocate(order.kind().operands * order.runs().bytes());
    } finally {
      // The operand of a refused order is taken too, or it would pass for the next one's.
      if (order.kind().operands > 0) {
        transfer.release();
        transfer =
            context.user().receive(origin, Order.OPERAND_TAG, operand, 0, operand.byteSize());
      }
    }
  }

  private boolean isStraightPut(Order order) {
    return order.kind() == Order.Kind.PUT && places.size() == 1;
  }

  private boolean isAdmitted(Order.Kind kind) {
    return switch (kind) {
      case LOCK_SHARED, LOCK_EXCLUSIVE -> doors.lock(origin, kind == Order.Kind.LOCK_EXCLUSIVE);
      case START -> doors.isInvited(origin);
      default -> true;
    };
  }

  /** Does what was asked, and returns the data of the reply. */
  private MemorySegment apply(Order order) {
    if (order.kind() == Order.Kind.GET && places.size() == 1) {
      return places.getFirst();
    }
    MemorySegment before = order.kind().fetches ? gather(order) : Buffers.NOTHING;
    long bytes = before.byteSize();
    switch (order.kind()) {
      case PUT -> {
        if (!isStraightPut(order)) {
          scatter(operand);
        }
      }
      case ACCUMULATE, FETCH_AND_ACCUMULATE -> accumulate(order);
      case COMPARE_AND_SWAP -> {
        if (operand.asSlice(bytes).mismatch(before) < 0) {
          scatter(operand);
        }
      }
      case UNLOCK -> doors.unlock(origin);
      case COMPLETE -> doors.complete(origin);
      case GET, FETCH, LOCK_SHARED, LOCK_EXCLUSIVE, START -> {}
    }
    return before;
  }

  private void accumulate(Order order) {
    MemorySegment data = places.size() == 1 ? places.getFirst() : gather(order);
    order.operator().on(order.element()).combine(operand, 0, data, 0, data.byteSize());
    if (places.size() != 1) {
      scatter(data);
    }
  }

  private MemorySegment gather(Order order) {
    MemorySegment packed = Buffers.allocate(order.runs().bytes());
    long at = 0;
    for (MemorySegment place : places) {
      MemorySegment.copy(place, 0, packed, at, place.byteSize());
      at += place.byteSize();
    }
    return packed;
  }

  private void scatter(MemorySegment packed) {
    long at = 0;
    for (MemorySegment place : places) {
      MemorySegment.copy(packed, at, place, 0, place.byteSize());
      at += place.byteSize();
    }
  }

  private void reply(MemorySegment data) {
    transfer.release();
    transfer = context.collective().send(origin, outcome.code(), data, 0, data.byteSize());
    replied = true;
    // It may have opened a door for which another visit waits.
    context.engine().wake();
  }
}
