package io.weft.mpi.window;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Arrival;
import io.weft.mpi.engine.Channel;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Task;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A window's messages at one rank: the orders that it has given, and those that it serves. Every
 * thread's progress advances it. The callers hold the engine's lock.
 */
final class Traffic implements Task {
  /** An origin waits rather than have more under way, which also bounds a target's queue. */
  private static final int MOST_ORDERS = 256;

  private static final long MOST_BYTES = 16 << 20;

  final Memory memory = new Memory();
  final Doors doors = new Doors();

  private final Context context;
  private final Lines visits = new Lines();
  private final Lines accesses = new Lines();
  private int orders;
  private long bytes;
  private boolean closed;

  /** The first failure of an access that no call has reported yet. */
  private @Nullable Fault failure;

  Traffic(Context context) {
    this.context = context;
  }

  @Override
  public boolean advance() {
    if (closed) {
      return true;
    }
    Channel channel = context.user();
    for (Arrival order; (order = channel.take(Channel.ANY, Order.TAG)) != null; ) {
      int origin = order.source();
      visits.add(
          origin,
          new Visit(
              context, memory, doors, origin, channel.receive(order, Buffers.NOTHING, 0, -1)));
    }
    visits.advance();
    accesses.advance();
    return false;
  }

  void give(int target, Order.Kind kind) {
    give(target, Order.of(kind, Runs.NONE), Buffers.NOTHING, Local.NONE);
  }

  /** Gives an order, once there is room for it. The task throws if the order fails. */
  Task give(int target, Order order, MemorySegment operand, Local result) {
    byte[] encoded = order.encode();
    long resultBytes = order.kind().fetches ? order.runs().bytes() : 0;
    long cost = encoded.length + operand.byteSize() + resultBytes;
    context.engine().await(() -> orders < MOST_ORDERS && bytes < MOST_BYTES);
    Access access =
        new Access(
            context,
            target,
            encoded,
            order.kind().operands > 0 ? operand : null,
            result,
            resultBytes);
    orders++;
    bytes += cost;
    accesses.add(target, new Booking(access, cost));
    context.engine().wake();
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

  /** Waits for the orders given so far to those ranks, and throws if any order has failed. */
  void flush(List<Integer> targets) {
    for (Task last : targets.stream().map(accesses::last).filter(Objects::nonNull).toList()) {
      context.engine().await(() -> ((Booking) last).settled);
    }
    Fault fault = failure;
    failure = null;
    if (fault != null) {
      throw fault;
    }
  }

  void flushAll() {
    flush(accesses.ranks());
  }

  void close() {
    closed = true;
    context.engine().wake();
  }

  /** An access, and the room that it takes. */
  private final class Booking implements Task {
    private final Access access;
    private final long cost;
    private boolean settled;

    Booking(Access access, long cost) {
      this.access = access;
      this.cost = cost;
    }

    @Override
    public boolean advance() {
      settled = access.advance();
      if (settled) {
        orders--;
        bytes -= cost;
        failure = failure != null ? failure : access.failure();
      }
      return settled;
    }
  }
}
