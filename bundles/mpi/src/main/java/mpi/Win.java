package mpi;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.window.Window;
import java.nio.Buffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Memory that the ranks of a communicator let each other read and write. Making and freeing one are
 * collective. Sizes and units count elements of the buffer. Errors are fatal until a handler is
 * set.
 */
public final class Win extends WinEpochs implements Freeable {
  /** For the constructor that allocates. */
  public static final int FLAVOR_PRIVATE = 0;

  /** The same, since no call gives a rank the address of another's memory. */
  public static final int FLAVOR_SHARED = 1;

  private static final Attributes.Keys KEYS = new Attributes.Keys();

  private final Attributes attributes = new Attributes(KEYS);
  private final @Nullable Exposed exposed;
  private Map<String, String> hints;
  private String name = "";

  /** Exposes the first {@code size} elements of a buffer, or all if it has fewer. */
  public Win(@Nullable Buffer base, int size, int dispUnit, Info info, Comm comm)
      throws MPIException {
    this(comm, comm.attempt(() -> Exposed.of(base, size, dispUnit, false)), info);
  }

  /** The same, but if {@code base} is too short, the window allocates memory of its own. */
  public Win(int size, int dispUnit, Info info, Comm comm, @Nullable Buffer base, int flavor)
      throws MPIException {
    this(
        comm,
        comm.attempt(
            () -> {
              if (flavor != FLAVOR_PRIVATE && flavor != FLAVOR_SHARED) {
                throw new Fault(
                    ErrorClass.RMA_FLAVOR,
                    "the flavor is Win.FLAVOR_PRIVATE or Win.FLAVOR_SHARED, not " + flavor);
              }
              return Exposed.of(base, size, dispUnit, true);
            }),
        info);
  }

  /** Makes a dynamic window, which has no memory until {@link #attach}. */
  public Win(Info info, Comm comm) throws MPIException {
    this(comm, null, info);
  }

  private Win(Comm comm, @Nullable Exposed exposed, Info info) {
    super(comm, exposed, info);
    this.exposed = exposed;
    hints = Info.hints(info);
  }

  /**
   * Exposes a buffer in a dynamic window, at the lowest {@link #getAddress address} where it fits.
   */
  public void attach(Buffer base, int size) throws MPIException {
    tell(window -> dynamic(window).attach(Exposed.of(base, size, 1, false).memory()));
  }

  /** Ends an {@link #attach}. */
  public void detach(Buffer base) throws MPIException {
    tell(window -> dynamic(window).detach(Buffers.segment(base)));
  }

  /** Returns the displacement, in bytes, of an attached buffer. Only Weft has this call. */
  public int getAddress(Buffer base) throws MPIException {
    return ask(window -> Math.toIntExact(dynamic(window).addressOf(Buffers.segment(base))));
  }

  private Window dynamic(Window window) {
    if (exposed != null) {
      throw new Fault(ErrorClass.RMA_FLAVOR, "the window is not a dynamic one");
    }
    return window;
  }

  /** Returns the processes that share the window. */
  public Group getGroup() throws MPIException {
    return ask(_ -> comm.getGroup());
  }

  /** Says what this window's errors do from now on. */
  public void setErrhandler(Errhandler errhandler) throws MPIException {
    tell(_ -> comm.setErrhandler(errhandler));
  }

  /** Returns the error handler. */
  public Errhandler getErrhandler() throws MPIException {
    return ask(_ -> comm.getErrhandler());
  }

  /** Gives the handler an error. It returns if the handler is not fatal. */
  public void callErrhandler(int errorCode) throws MPIException {
    tell(_ -> comm.callErrhandler(errorCode));
  }

  /** Returns a new key for the attributes of windows. */
  public static int createKeyval() throws MPIException {
    return KEYS.create();
  }

  /** Gives a key back. */
  public static void freeKeyval(int keyval) throws MPIException {
    MPI.COMM_WORLD.attempt(
        () -> {
          KEYS.free(keyval);
          return keyval;
        });
  }

  /** Caches a copy of a value. */
  public void setAttr(int keyval, @Nullable Object value) throws MPIException {
    tell(_ -> attributes.set(keyval, value));
  }

  /**
   * Returns a cached value, or null. {@link MPI#WIN_SIZE} and {@link MPI#WIN_DISP_UNIT} are in
   * bytes.
   */
  public @Nullable Object getAttr(int keyval) throws MPIException {
    Exposed own = exposed != null ? exposed : new Exposed(Buffers.NOTHING, 1);
    Optional<Object> value =
        ask(
            _ ->
                switch (keyval) {
                  case MPI.WIN_BASE -> Optional.of(own.memory().address());
                  case MPI.WIN_SIZE -> Optional.of(saturated(own.memory().byteSize()));
                  case MPI.WIN_DISP_UNIT -> Optional.of(saturated(own.unit()));
                  default -> Optional.ofNullable(attributes.get(keyval));
                });
    return value.orElse(null);
  }

  private static int saturated(long bytes) {
    return Math.clamp(bytes, 0, Integer.MAX_VALUE);
  }

  /** Removes a cached value. */
  public void deleteAttr(int keyval) throws MPIException {
    tell(_ -> attributes.delete(keyval));
  }

  /** Returns a copy of the hints. */
  public Info getInfo() throws MPIException {
    return ask(_ -> new Info(hints));
  }

  /** Adds hints. They are kept, and change nothing. */
  public void setInfo(Info info) throws MPIException {
    tell(
        _ -> {
          Map<String, String> all = new LinkedHashMap<>(hints);
          all.putAll(Info.hints(info));
          hints = all;
        });
  }

  /** Returns its name, which is empty until one is set. */
  public String getName() throws MPIException {
    return ask(_ -> name);
  }

  /** Names the window in this process. */
  public void setName(String name) throws MPIException {
    tell(_ -> this.name = CommBase.shortened(name));
  }

  @Override
  public void free() throws MPIException {
    tell(
        current -> {
          current.epochs().fence(false, comm::barrier);
          current.close();
          comm.free();
          window = null;
        });
  }
}
