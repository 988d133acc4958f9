package io.weft.mpi.window;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ElementType;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.Operator;
import io.weft.mpi.data.TypeMap;
import io.weft.mpi.engine.Context;
import io.weft.mpi.progress.ProgressEngine;
import io.weft.mpi.progress.ProgressTask;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One rank's part of a window. It is thread-safe. An access is a request, which its target carries
 * out in the order sent, and answers. Each returns a task that is finished when the reply has
 * arrived. The caller may ignore that task.
 */
public final class Window {
  /**
   * What a rank exposes.
   *
   * @param bytes {@link #DYNAMIC} if only that rank knows
   * @param unit the bytes of one step of displacement
   */
  public record Extent(long bytes, long unit) {
    /** Memory is attached and detached, and displacements are addresses. */
    public static final Extent DYNAMIC = new Extent(Integer.MAX_VALUE, 1);
  }

  private final ProgressEngine progress;
  private final List<Extent> extents;
  private final RmaProtocol protocol;
  private final Epochs epochs;

  /** Starts to serve the other ranks, on a context of its own. */
  public Window(Context context, List<Extent> extents, @Nullable MemorySegment memory) {
    this.progress = context.progress();
    this.extents = extents;
    protocol = new RmaProtocol(context);
    epochs = new Epochs(context, protocol);
    if (memory != null) {
      protocol.memory.attach(memory);
    }
    progress.start(protocol);
  }

  /** As {@link Epochs#fence}. */
  public void fence(boolean opens, Runnable barrier) {
    epochs.fence(opens, barrier);
  }

  /** Runs a synchronisation call under the engine's lock. */
  public void synchronise(Consumer<Epochs> call) {
    progress.runLocked(() -> call.accept(epochs));
  }

  /** As {@link Epochs#endPost}. */
  public boolean endPost(boolean wait) {
    return progress.getLocked(() -> epochs.endPost(wait));
  }

  /** Exposes more memory, at the lowest address where it fits. */
  public void attach(MemorySegment memory) {
    progress.runLocked(() -> protocol.memory.attach(memory));
  }

  /** Returns the address of the attached memory that starts there. */
  public long addressOf(MemorySegment start) {
    return progress.getLocked(() -> protocol.memory.addressOf(start));
  }

  /** Ends an {@link #attach}. */
  public void detach(MemorySegment start) {
    progress.runLocked(() -> protocol.memory.detach(start));
  }

  /** Writes to a target. */
  public ProgressTask put(OriginBuffer from, TargetBuffer to) {
    long bytes = fitting(from.bytesToRead(), to.bytes());
    return send(
        to, RmaRequest.of(RmaRequest.Kind.PUT, runs(to, bytes)), from.packed(), OriginBuffer.NONE);
  }

  /** Reads from a target. */
  public ProgressTask get(OriginBuffer to, TargetBuffer from) {
    long bytes = fitting(from.bytes(), to.roomToWrite());
    return send(from, RmaRequest.of(RmaRequest.Kind.GET, runs(from, bytes)), Buffers.NOTHING, to);
  }

  /** Combines items with a target's, and fetches what those were if there is a {@code result}. */
  public ProgressTask accumulate(
      OriginBuffer from, @Nullable OriginBuffer result, TargetBuffer to, Operator operator) {
    ElementType element = elementOf(to.type());
    operator.on(element);
    if (operator == Operator.NO_OP) {
      if (result == null) {
        throw new Fault(ErrorClass.OP, "MPI.NO_OP is only for the calls that fetch");
      }
      long bytes = fitting(to.bytes(), alike(result, element).roomToWrite());
      return send(
          to, RmaRequest.of(RmaRequest.Kind.FETCH, runs(to, bytes)), Buffers.NOTHING, result);
    }
    long bytes = fitting(alike(from, element).bytesToRead(), to.bytes());
    if (result != null) {
      fitting(bytes, alike(result, element).roomToWrite());
    }
    RmaRequest.Kind kind =
        result == null ? RmaRequest.Kind.ACCUMULATE : RmaRequest.Kind.FETCH_AND_ACCUMULATE;
    return send(
        to,
        new RmaRequest(kind, operator, element, runs(to, bytes)),
        from.packed(),
        result == null ? OriginBuffer.NONE : result);
  }

  /** Replaces one item if it has the expected bytes, and fetches what it was. */
  public ProgressTask compareAndSwap(
      OriginBuffer value, OriginBuffer expected, OriginBuffer result, TargetBuffer at) {
    long bytes = result.roomToWrite();
    MemorySegment both = Buffers.allocate(2 * bytes);
    both.copyFrom(value.packed()).asSlice(bytes).copyFrom(expected.packed());
    return send(at, RmaRequest.of(RmaRequest.Kind.COMPARE_AND_SWAP, runs(at, bytes)), both, result);
  }

  /** Stops serving, after the ranks' last fence. */
  public void close() {
    progress.runLocked(protocol::close);
  }

  private ProgressTask send(
      TargetBuffer remote, RmaRequest request, MemorySegment operand, OriginBuffer result) {
    return progress.getLocked(() -> protocol.send(remote.rank(), request, operand, result));
  }

  /** Checks an access, and returns the places of its first bytes. */
  private AddressRuns runs(TargetBuffer remote, long bytes) {
    progress.runLocked(() -> epochs.checkAccess(remote.rank()));
    if (remote.displacement() < 0) {
      throw new Fault(
          ErrorClass.DISP, "the displacement " + remote.displacement() + " is negative");
    }
    if (bytes == 0) {
      return AddressRuns.NONE;
    }
    Extent extent = extents.get(remote.rank());
    TypeMap type = remote.type();
    long count = Math.ceilDiv(bytes, type.size());
    try {
      long address = Math.multiplyExact(remote.displacement(), extent.unit());
      long start = Math.addExact(address, type.start(count));
      long end = Math.addExact(address, type.end(count));
      if (start < 0 || end > extent.bytes()) {
        throw new Fault(
            ErrorClass.RMA_RANGE,
            "the access needs bytes %s to %s, but the window of rank %s has %s"
                .formatted(start, end, remote.rank(), extent.bytes()));
      }
      return AddressRuns.of(address, type, bytes);
    } catch (ArithmeticException e) {
      throw new Fault(ErrorClass.RMA_RANGE, "the access spans more than 2^63 bytes", e);
    }
  }

  private static long fitting(long bytes, long room) {
    if (bytes > room) {
      throw new Fault(
          ErrorClass.TRUNCATE, "the access moves %s bytes into room for %s".formatted(bytes, room));
    }
    return bytes;
  }

  private static ElementType elementOf(TypeMap type) {
    ElementType element = type.size() == 0 ? ElementType.INT : type.element();
    if (element == null) {
      throw new Fault(ErrorClass.TYPE, "cannot accumulate a datatype that mixes elements");
    }
    return element;
  }

  private static OriginBuffer alike(OriginBuffer local, ElementType element) {
    if (local.type().size() > 0 && elementOf(local.type()) != element) {
      throw new Fault(
          ErrorClass.TYPE,
          "the origin has MPI.%s, but the target MPI.%s"
              .formatted(elementOf(local.type()), element));
    }
    return local;
  }
}
