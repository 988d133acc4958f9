package mpi;

import io.weft.mpi.coll.BlockBuffer;
import io.weft.mpi.coll.CollectiveOperation;
import io.weft.mpi.coll.Collectives;
import io.weft.mpi.data.Combiner;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;
import io.weft.mpi.engine.Context;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the collective calls of a communicator share. Those are spread over a chain of hidden
 * superclasses of {@link Comm} and {@link Intracomm}. None of them is final, because only then does
 * the compiler make them members of the public classes, where reflection can call them.
 */
abstract class CollectiveCalls extends CommOldMessages {
  private @Nullable Collectives collectives;

  CollectiveCalls(@Nullable Context context) {
    super(context);
  }

  final Collectives collectives() {
    Context context = context();
    if (collectives == null) {
      collectives = new Collectives(context, MPI.session().algorithms);
    }
    return collectives;
  }

  final void run(Supplier<CollectiveOperation> operation) {
    try {
      collectives().run(operation.get());
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  final Request start(Supplier<CollectiveOperation> operation) {
    return attempt(() -> new Request(this, operation.get()));
  }

  /** Gives a fault to the error handler. */
  final <T> T attempt(Supplier<T> work) {
    try {
      return work.get();
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  static int root(int root) {
    if (root >= 0) {
      return root;
    }
    return root == MPI.ROOT
        ? Collectives.LOCAL_ROOT
        : root == MPI.PROC_NULL ? Collectives.NOT_INVOLVED : Integer.MIN_VALUE;
  }

  static TypeMap map(@Nullable Datatype type) {
    return Datatype.given(type).map();
  }

  static Combiner combiner(@Nullable Op op, Datatype type) {
    if (op == null) {
      throw new Fault(ErrorClass.OP, "the operation is null");
    }
    return op.combiner(Datatype.given(type));
  }

  static BlockBuffer.Spec even(@Nullable Object buf, int offset, int count, Datatype type) {
    return ranks -> BlockBuffer.even(buf, Items.origin(buf, offset), count, map(type), ranks);
  }

  static BlockBuffer.Spec uneven(@Nullable Object buf, int offset, int[] counts, Datatype type) {
    return ranks -> BlockBuffer.uneven(buf, Items.origin(buf, offset), counts, map(type), ranks);
  }

  static BlockBuffer.Spec placed(
      @Nullable Object buf, int offset, int[] counts, int[] displs, Datatype type) {
    return ranks -> {
      TypeMap map = map(type);
      return BlockBuffer.placed(
          buf, Items.origin(buf, offset), counts, displs, map.extent(), _ -> map, ranks);
    };
  }
}
