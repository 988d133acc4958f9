package io.weft.mpi.coll;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.coll.StepPlan.Step;
import io.weft.mpi.data.Combiner;
import io.weft.mpi.engine.Context;
import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.Transfer;
import io.weft.mpi.progress.ProgressTask;
import io.weft.mpi.spi.Region;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One execution of a plan on a program's buffers. It never blocks, so a blocking call and a
 * non-blocking one differ only in who waits. The engine's lock guards it while it runs.
 *
 * <p>After a fault it continues to its end, so that no other rank is left waiting for this one.
 */
public final class CollectiveOperation implements ProgressTask {
  private final Context context;
  private final BoundBuffer input = new BoundBuffer();
  private final BoundBuffer output = new BoundBuffer();
  private final BoundBuffer scratch = new BoundBuffer();
  private @Nullable Transfer[] transfers = new Transfer[0];

  private PreparedCall prepared;
  private @Nullable Combiner combiner;
  private int tag;
  private int next;
  private boolean started;
  private @Nullable RuntimeException fault;

  CollectiveOperation(Context context, PreparedCall prepared) {
    this.context = context;
    this.prepared = prepared;
  }

  /** Makes it ready for a run, after the last one has ended. */
  void reset(PreparedCall prepared, int tag) {
    this.prepared = prepared;
    this.tag = tag;
    started = false;
    next = 0;
    fault = null;
  }

  /** Checks and takes the program's buffers, and returns this operation. */
  CollectiveOperation bind(
      @Nullable Object in,
      long inOrigin,
      @Nullable Object out,
      long outOrigin,
      @Nullable Combiner combiner) {
    prepared.input().check(in, inOrigin, false);
    prepared.output().check(out, outOrigin, true);
    // Programs that were written for bindings that copy their arrays often pass one array twice.
    @SuppressWarnings("ReferenceEquality")
    boolean same = in == out && prepared.output().bytes() > 0;
    input.bind(prepared.input(), in, inOrigin, true, same);
    output.bind(prepared.output(), out, outOrigin, prepared.readsOutput(), false);
    scratch.reserve(prepared.plan().scratchBytes());
    if (transfers.length < prepared.plan().slots()) {
      transfers = new Transfer[prepared.plan().slots()];
    }
    this.combiner = combiner;
    return this;
  }

  @Override
  public boolean advance() {
    Step[] steps = prepared.plan().steps();
    if (!started) {
      started = true;
      context.hold();
    }
    for (; next < steps.length; next++) {
      if (!ended(steps[next].after())) {
        return false;
      }
      start(steps[next]);
    }
    if (next == steps.length) {
      next++;
      finish();
    }
    if (fault != null) {
      throw fault;
    }
    return true;
  }

  private boolean ended(int[] slots) {
    for (int slot : slots) {
      Transfer transfer = transfers[slot];
      if (transfer != null) {
        if (!transfer.isDone()) {
          return false;
        }
        note(transfer.failure());
        transfer.release();
        transfers[slot] = null;
      }
    }
    return true;
  }

  private void start(Step step) {
    BoundBuffer from = area(step.reads());
    BoundBuffer to = area(step.writes());
    long fromAt = from.base + step.reads().offset();
    long toAt = to.base + step.writes().offset();
    long bytes = Math.max(step.reads().length(), step.writes().length());
    // An intercommunicator's remote ranks are numbered after its local ones.
    int locals = context.local().size();
    Channel channel = step.peer() < locals ? context.localCollective() : context.collective();
    int peer = step.peer() < locals ? step.peer() : step.peer() - locals;
    try {
      switch (step.kind()) {
        case SEND -> transfers[step.slot()] = channel.send(peer, tag, from.memory, fromAt, bytes);
        case RECEIVE -> transfers[step.slot()] = channel.receive(peer, tag, to.memory, toAt, bytes);
        case COPY -> MemorySegment.copy(from.memory, fromAt, to.memory, toAt, bytes);
        case COMBINE ->
            requireNonNull(combiner, "nothing to combine with")
                .combine(from.memory, fromAt, to.memory, toAt, bytes);
        case FENCE -> {}
      }
    } catch (RuntimeException e) {
      note(e);
    }
  }

  private BoundBuffer area(Region region) {
    return region.area() == Region.Area.INPUT
        ? input
        : region.area() == Region.Area.OUTPUT ? output : scratch;
  }

  private void note(@Nullable RuntimeException failure) {
    if (fault == null) {
      fault = failure;
    }
  }

  private void finish() {
    context.release();
    if (fault == null) {
      output.writeBack(prepared.output());
    }
    input.release();
    output.release();
    scratch.release();
    combiner = null;
  }
}
