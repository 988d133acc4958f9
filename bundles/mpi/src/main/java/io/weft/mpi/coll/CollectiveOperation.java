package io.weft.mpi.coll;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.coll.StepPlan.Step;
import io.weft.mpi.data.Combiner;
import io.weft.mpi.data.MessageData;
import io.weft.mpi.engine.Context;
import io.weft.mpi.p2p.Channel;
import io.weft.mpi.p2p.Transfer;
import io.weft.mpi.progress.ProgressTask;
import io.weft.mpi.spi.Region;
import org.jspecify.annotations.Nullable;

/**
 * One execution of a plan on a program's buffers. It never blocks, so a blocking call and a
 * non-blocking one differ only in who waits. The engine's lock guards it while it runs.
 *
 * <p>After a fault it continues to its end, so that no other rank is left waiting for this one.
 */
public final class CollectiveOperation implements ProgressTask {
  private final Context context;
  private final int localRanks;
  private final BoundBuffer input = new BoundBuffer();
  private final BoundBuffer output = new BoundBuffer();
  private final BoundBuffer scratch = new BoundBuffer();
  private @Nullable Transfer[] transfers = new Transfer[0];

  private PreparedCall prepared;
  private @Nullable Combiner combiner;
  private @Nullable ReductionPieces pieces;
  private int piece;
  private int tag;
  private int next;
  private boolean started;
  private boolean blocking;

  /** The slot of the transfer that the next step waits for. */
  private int awaited;

  private @Nullable RuntimeException fault;

  CollectiveOperation(Context context, PreparedCall prepared) {
    this.context = context;
    this.localRanks = context.local().size();
    this.prepared = prepared;
  }

  /** Makes it ready for a run, after the last one has ended. */
  void reset(PreparedCall prepared, int tag) {
    this.prepared = prepared;
    this.tag = tag;
    started = false;
    blocking = false;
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
    this.combiner = combiner;
    bindBuffers(in, inOrigin, out, outOrigin);
    return this;
  }

  /** Takes the checked buffers of a long reduction, and returns this operation. */
  CollectiveOperation bind(ReductionPieces pieces, Combiner combiner) {
    this.combiner = combiner;
    this.pieces = pieces;
    piece = 0;
    bindPiece(pieces);
    return this;
  }

  private void bindPiece(ReductionPieces all) {
    long offset = piece * all.stride();
    prepared = all.plan(piece);
    next = 0;
    bindBuffers(all.in(), all.inOrigin() + offset, all.out(), all.outOrigin() + offset);
  }

  private void bindBuffers(
      @Nullable Object in, long inOrigin, @Nullable Object out, long outOrigin) {
    // Programs that were written for bindings that copy their arrays often pass one array twice.
    @SuppressWarnings("ReferenceEquality")
    boolean same = in == out && prepared.input().bytes() > 0 && prepared.output().bytes() > 0;
    boolean onlyMoves = prepared.plan().onlyMoves();
    if (same || !input.bindDirectly(prepared.input(), in, inOrigin, false, onlyMoves)) {
      input.bindCopy(prepared.input(), in, inOrigin, false, true);
    }
    if (!output.bindDirectly(prepared.output(), out, outOrigin, true, onlyMoves)) {
      output.bindCopy(prepared.output(), out, outOrigin, true, prepared.readsOutput());
    }
    scratch.reserve(prepared.plan().scratchBytes());
    if (transfers.length < prepared.plan().slots()) {
      transfers = new Transfer[prepared.plan().slots()];
    }
  }

  /** Runs it to its end on this thread. */
  void await() {
    blocking = true;
    context.progress().await(this);
  }

  @Override
  public boolean advance() {
    if (!started) {
      started = true;
      context.hold();
    }
    while (next <= prepared.plan().steps().length) {
      Step[] steps = prepared.plan().steps();
      if (next == steps.length) {
        next++;
        endPlan();
      } else if (ended(steps[next].after())) {
        start(steps[next++]);
      } else {
        return false;
      }
    }
    if (fault != null) {
      throw fault;
    }
    return true;
  }

  @Override
  public boolean suspend(Runnable resume) {
    return requireNonNull(transfers[awaited]).suspend(resume);
  }

  private boolean ended(int[] slots) {
    for (int slot : slots) {
      Transfer transfer = transfers[slot];
      if (transfer != null) {
        if (!transfer.isDone()) {
          awaited = slot;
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
    try {
      switch (step.kind()) {
        case SEND -> send(step);
        case RECEIVE -> receive(step);
        case COPY -> data(step.reads()).copyTo(data(step.writes()), step.writes().length());
        case COMBINE -> combine(step);
        case FENCE -> {}
      }
    } catch (RuntimeException e) {
      note(e);
    }
  }

  private void send(Step step) {
    Transfer send = channel(step).send(peer(step), tag, data(step.reads()), false);
    if (send.isDone() && send.failure() == null) {
      send.release();
    } else {
      transfers[step.slot()] = send;
    }
  }

  private void receive(Step step) {
    Channel channel = channel(step);
    MessageData room = data(step.writes());
    boolean awaitedNext = blocking && prepared.plan().steps()[next].awaits(step);
    if (!awaitedNext || channel.receiveInline(peer(step), tag, room) < 0) {
      transfers[step.slot()] = channel.receive(peer(step), tag, room);
    }
  }

  private void combine(Step step) {
    BoundBuffer from = area(step.reads());
    BoundBuffer to = area(step.writes());
    long fromAt = from.base + step.reads().offset();
    long toAt = to.base + step.writes().offset();
    requireNonNull(combiner, "nothing to combine with")
        .combine(from.memory, fromAt, to.memory, toAt, step.writes().length());
  }

  /** An intercommunicator's remote ranks are numbered after its local ones. */
  private Channel channel(Step step) {
    return step.peer() < localRanks ? context.localCollective() : context.collective();
  }

  private int peer(Step step) {
    return step.peer() < localRanks ? step.peer() : step.peer() - localRanks;
  }

  private MessageData data(Region region) {
    return area(region).data(region);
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

  /** Goes on to the next piece, or finishes. */
  private void endPlan() {
    if (fault == null) {
      output.writeBack(prepared.output());
    }
    input.release();
    output.release();
    scratch.release();
    if (pieces != null && ++piece < pieces.count()) {
      bindPiece(pieces);
    } else {
      context.release();
      pieces = null;
      combiner = null;
    }
  }
}
