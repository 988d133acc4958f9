package io.weft.mpi.coll;

import static io.weft.mpi.coll.CallShape.APART;

import io.weft.mpi.coll.BlockBuffer.Spec;
import io.weft.mpi.coll.algorithms.IntercommAlgorithm;
import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Combiner;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;
import io.weft.mpi.engine.Context;
import io.weft.mpi.spi.Collective;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The collective operations of one communicator at one rank. It decides which arguments are
 * significant at this rank. Each method returns an operation that has not started: give it to
 * {@link #run}, or to the engine. As the standard says, only one thread at a time may call them.
 *
 * <p>A null {@link Spec} means that the call is in place.
 */
public final class Collectives {
  /** The root of an intercommunicator's operation, at the rank that is the root. */
  public static final int LOCAL_ROOT = IntercommAlgorithm.LOCAL_ROOT;

  /** The same at the other ranks of its group. */
  public static final int NOT_INVOLVED = -2;

  /** A tag is reused only long after the operation that had it has ended. */
  private static final int TAG_MASK = (1 << 30) - 1;

  /** The longest piece of a reduction within a site. */
  private static final long NEAR_PIECE_BYTES = 4 << 20;

  /** The same between sites, where each piece costs slow round trips. */
  private static final long FAR_PIECE_BYTES = 64 << 20;

  private final Context context;
  private final PlanCache plans;

  /** The size of the remote group, or of the local one if there is no other. */
  private final int partners;

  private final long pieceBytes;

  /**
   * Calls on one block that were made last. Building a shape to ask {@link #plans} would make a
   * short allreduce take about a third longer.
   */
  private final @Nullable RecentCall[] recent = new RecentCall[8];

  private int nextRecent;
  private int calls;
  private @Nullable CollectiveOperation spare;

  private record RecentCall(
      int root, int count, TypeMap type, boolean inPlace, PreparedCall prepared) {}

  /** Determines which algorithms the communicator uses. It sends nothing. */
  public Collectives(Context context, AlgorithmRegistry algorithms) {
    this.context = context;
    plans = new PlanCache(context, algorithms);
    partners = (context.isInter() ? context.remote() : context.local()).size();
    pieceBytes = spansSites(context) ? FAR_PIECE_BYTES : NEAR_PIECE_BYTES;
  }

  private static boolean spansSites(Context context) {
    String here = context.local().get(context.rank()).location().site();
    return Stream.concat(context.local().stream(), context.remote().stream())
        .anyMatch(peer -> !peer.location().site().equals(here));
  }

  /** Runs an operation to its end. */
  public void run(CollectiveOperation operation) {
    operation.await();
    spare = operation;
  }

  /** Says whether a rank that names that root is the root. */
  public boolean isRoot(int root) {
    return root == (context.isInter() ? LOCAL_ROOT : context.rank());
  }

  /**
   * Prepares a barrier, a broadcast, or a reduction in which all blocks are alike. A broadcast, and
   * a call in place, have their one buffer as both {@code in} and {@code out}.
   *
   * @param root 0 if there is none
   */
  public CollectiveOperation uniform(
      Collective collective,
      int root,
      boolean inPlace,
      @Nullable Object in,
      long inOrigin,
      @Nullable Object out,
      long outOrigin,
      int count,
      TypeMap type,
      @Nullable Combiner combiner) {
    int tag = nextTag();
    if (combiner == null || count <= 1 || (double) count * type.size() <= pieceBytes) {
      return operation(prepare(collective, root, inPlace, count, type, combiner), tag)
          .bind(in, inOrigin, out, outOrigin, combiner);
    }
    int items = (int) Math.max(1, pieceBytes / type.size());
    int pieces = Math.ceilDiv(count, items);
    PreparedCall full = prepare(collective, root, inPlace, items, type, combiner);
    PreparedCall last =
        prepare(collective, root, inPlace, count - (pieces - 1) * items, type, combiner);
    boolean reads = full.input().bytes() > 0;
    boolean writes = full.output().bytes() > 0;
    Buffers.check(in, inOrigin, reads ? count : 0, type);
    Buffers.checkWritable(out, outOrigin, writes ? count : 0, type);
    // In one array, the result of a piece must not replace the operands of a later one.
    @SuppressWarnings("ReferenceEquality")
    boolean overtakes =
        reads
            && writes
            && in == out
            && Long.signum(outOrigin - inOrigin) == Long.signum(type.extent())
            && Math.abs(outOrigin - inOrigin) < type.end(count) - type.start(count);
    Object operands = overtakes ? Buffers.copyOf(in) : in;
    long stride = items * type.extent();
    return operation(full, tag)
        .bind(
            new ReductionPieces(full, last, pieces, stride, operands, inOrigin, out, outOrigin),
            combiner);
  }

  @SuppressWarnings("ReferenceEquality") // A type that is only equal has a plan of its own.
  private PreparedCall prepare(
      Collective collective,
      int root,
      boolean inPlace,
      int count,
      TypeMap type,
      @Nullable Combiner combiner) {
    for (RecentCall last : recent) {
      if (last != null
          && last.count == count
          && last.type == type
          && last.root == root
          && last.inPlace == inPlace
          && last.prepared.shape().collective() == collective
          && last.prepared.shape().unit() == unit(combiner)
          && last.prepared.shape().commutative() == commutative(combiner)) {
        return last.prepared;
      }
    }
    PreparedCall prepared =
        plans.get(uniformShape(collective, root, inPlace, count, type, combiner));
    recent[nextRecent++ & (recent.length - 1)] =
        new RecentCall(root, count, type, inPlace, prepared);
    return prepared;
  }

  private CallShape uniformShape(
      Collective collective,
      int root,
      boolean inPlace,
      int count,
      TypeMap type,
      @Nullable Combiner combiner) {
    checkRoot(root);
    boolean gives =
        switch (collective) {
          case BARRIER -> false;
          case BCAST -> isRoot(root);
          case REDUCE -> hasOwnBlock(root);
          default -> true;
        };
    boolean gets =
        switch (collective) {
          case BARRIER -> false;
          case BCAST -> !isRoot(root) && hasOwnBlock(root);
          case REDUCE -> isRoot(root);
          default -> true;
        };
    if (inPlace && gives && gets) {
      checkInPlace();
    }
    boolean shared = collective == Collective.BCAST ? gives || gets : inPlace && gives && gets;
    List<TypeMap.Block> block =
        BlockBuffer.even(null, 0, count, type, gives || gets ? 1 : 0).blocks();
    return new CallShape(
        collective,
        root,
        gives && !(shared && gets) ? block : List.of(),
        gets ? block : List.of(),
        shared ? 0 : APART,
        unit(combiner),
        commutative(combiner),
        null);
  }

  /** Prepares a gather. In place, {@code all} is every other rank's own block. */
  public CollectiveOperation gather(Collective collective, @Nullable Spec own, Spec all, int root) {
    int tag = nextTag();
    return rooted(
        collective, tag, root, ownBlock(own, all, root), allBlocks(all, root), own == null);
  }

  /** Prepares a scatter. In place, {@code all} is every other rank's own block. */
  public CollectiveOperation scatter(
      Collective collective, Spec all, @Nullable Spec own, int root) {
    int tag = nextTag();
    return rooted(
        collective, tag, root, allBlocks(all, root), ownBlock(own, all, root), own == null);
  }

  public CollectiveOperation allgather(Collective collective, @Nullable Spec own, Spec all) {
    int tag = nextTag();
    if (own == null) {
      checkInPlace();
      return start(
          collective, tag, 0, BlockBuffer.NONE, all.forRanks(partners), context.rank(), null, null);
    }
    return start(collective, tag, 0, own.forRanks(1), all.forRanks(partners), APART, null, null);
  }

  public CollectiveOperation alltoall(Collective collective, Spec in, Spec out) {
    return start(
        collective, nextTag(), 0, in.forRanks(partners), out.forRanks(partners), APART, null, null);
  }

  /** Prepares a reduction whose result is scattered to the start of each rank's {@code out}. */
  public CollectiveOperation reduceScatter(
      Spec in, @Nullable Object out, long outOrigin, Combiner combiner) {
    int tag = nextTag();
    BlockBuffer all = in.forRanks(context.local().size());
    TypeMap.Block own = all.blocks().get(context.rank());
    BlockBuffer result =
        new BlockBuffer(out, outOrigin, List.of(new TypeMap.Block(0, own.count(), own.type())));
    return start(Collective.REDUCE_SCATTER, tag, 0, all, result, APART, combiner, null);
  }

  /** Prepares an allgather or an all-to-all among neighbours. */
  public CollectiveOperation amongNeighbours(
      Collective collective, Neighbourhood neighbours, Spec in, Spec out) {
    int inputs = collective == Collective.ALLGATHER ? 1 : neighbours.destinations().size();
    return start(
        collective,
        nextTag(),
        0,
        in.forRanks(inputs),
        out.forRanks(neighbours.sources().size()),
        APART,
        null,
        neighbours);
  }

  private BlockBuffer ownBlock(@Nullable Spec own, Spec all, int root) {
    if (!hasOwnBlock(root) || (own == null && isRoot(root))) {
      return BlockBuffer.NONE;
    }
    return (own != null ? own : all).forRanks(1);
  }

  private BlockBuffer allBlocks(Spec all, int root) {
    return isRoot(root) ? all.forRanks(partners) : BlockBuffer.NONE;
  }

  private CollectiveOperation rooted(
      Collective collective, int tag, int root, BlockBuffer in, BlockBuffer out, boolean inPlace) {
    checkRoot(root);
    boolean shared = inPlace && isRoot(root) && !context.isInter();
    return start(collective, tag, root, in, out, shared ? root : APART, null, null);
  }

  private CollectiveOperation start(
      Collective collective,
      int tag,
      int root,
      BlockBuffer in,
      BlockBuffer out,
      int shared,
      @Nullable Combiner combiner,
      @Nullable Neighbourhood neighbours) {
    CallShape shape =
        new CallShape(
            collective,
            root,
            in.blocks(),
            out.blocks(),
            shared,
            unit(combiner),
            commutative(combiner),
            neighbours);
    return operation(plans.get(shape), tag)
        .bind(in.buffer(), in.origin(), out.buffer(), out.origin(), combiner);
  }

  /** Reuses the operation that ran last, if there is one. */
  private CollectiveOperation operation(PreparedCall prepared, int tag) {
    CollectiveOperation operation =
        spare != null ? spare : new CollectiveOperation(context, prepared);
    spare = null;
    operation.reset(prepared, tag);
    return operation;
  }

  /** A call takes its tag first, so that one that is refused here is not confused with the next. */
  private int nextTag() {
    return calls++ & TAG_MASK;
  }

  /** Says whether this rank has a block of its own in an operation with that root. */
  private boolean hasOwnBlock(int root) {
    return !context.isInter() || root >= 0;
  }

  private void checkRoot(int root) {
    if (root >= partners || (root < 0 && !(context.isInter() && root >= NOT_INVOLVED))) {
      throw new Fault(ErrorClass.ROOT, "the root is not one of the ranks 0 to " + (partners - 1));
    }
  }

  private void checkInPlace() {
    if (context.isInter()) {
      throw new Fault(ErrorClass.ARG, "an intercommunicator cannot work in place");
    }
  }

  private static long unit(@Nullable Combiner combiner) {
    return combiner == null ? 1 : Math.max(1, combiner.unit());
  }

  private static boolean commutative(@Nullable Combiner combiner) {
    return combiner == null || combiner.commutative();
  }
}
