package mpi;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Contexts;
import io.weft.mpi.window.Window;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What every part of {@link Win} needs: the window, and what its errors do. */
abstract class WinBase {
  /** A duplicate that only the window uses. It holds the window's error handler. */
  final Intracomm comm;

  /** False if the program has promised to use no locks. */
  final boolean lockable;

  /** Null once it has been freed. */
  volatile @Nullable Window window;

  /** Makes a window together with the other ranks. Without memory, it is a dynamic one. */
  WinBase(Comm parent, @Nullable Exposed exposed, Info info) {
    lockable = !"true".equals(Info.hints(info).get("no_locks"));
    try {
      if (parent.context().isInter()) {
        throw new Fault(ErrorClass.COMM, "a window cannot be made on an intercommunicator");
      }
      comm = parent.child(new Intracomm(Contexts.dup(parent.context())));
      Window.Extent own =
          exposed == null
              ? Window.Extent.DYNAMIC
              : new Window.Extent(exposed.memory().byteSize(), exposed.unit());
      long[] all = new long[2 * comm.getSize()];
      comm.allGather(new long[] {own.bytes(), own.unit()}, 2, MPI.LONG, all, 2, MPI.LONG);
      List<Window.Extent> extents =
          IntStream.range(0, comm.getSize())
              .mapToObj(rank -> new Window.Extent(all[2 * rank], all[2 * rank + 1]))
              .toList();
      comm.errhandler = MPI.ERRORS_ARE_FATAL;
      window = new Window(comm.context(), extents, exposed == null ? null : exposed.memory());
      if (lockable) {
        // A locked rank has to answer while its program computes.
        MPI.engine().assist();
      }
    } catch (Fault fault) {
      throw parent.failed(fault);
    }
  }

  /** The memory of a window at one rank, and the bytes of one step of displacement in it. */
  record Exposed(MemorySegment memory, long unit) {
    /**
     * Takes a buffer's first elements, as far as it has them, or else allocates them if told to.
     */
    static Exposed of(@Nullable Buffer base, int size, int dispUnit, boolean allocates) {
      if (size < 0) {
        throw new Fault(ErrorClass.SIZE, "the size " + size + " is negative");
      }
      if (dispUnit <= 0) {
        throw new Fault(
            ErrorClass.DISP, "the unit of displacement is " + dispUnit + ", and must be positive");
      }
      if (base != null && base.isReadOnly()) {
        throw new Fault(ErrorClass.BUFFER, "a window's buffer cannot be read-only");
      }
      long element = Buffers.elementBytes(base);
      long bytes = size * element;
      MemorySegment memory =
          base == null && (size == 0 || allocates) ? Buffers.NOTHING : Buffers.segment(base);
      if (bytes <= memory.byteSize()) {
        return new Exposed(memory.asSlice(0, bytes), dispUnit * element);
      }
      return new Exposed(allocates ? Buffers.allocate(bytes) : memory, dispUnit * element);
    }
  }

  /** Works on the window, and gives a fault to its error handler. */
  final <T> T ask(Function<Window, T> work) {
    return comm.attempt(
        () -> {
          MPI.session();
          Window current = window;
          if (current == null) {
            throw new Fault(ErrorClass.WIN, "the window has been freed");
          }
          return work.apply(current);
        });
  }

  final void tell(Consumer<Window> work) {
    var _ =
        ask(
            window -> {
              work.accept(window);
              return true;
            });
  }
}
