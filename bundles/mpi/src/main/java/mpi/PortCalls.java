package mpi;

import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Contexts;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The calls of {@link Intracomm} with which jobs that started apart find and join each other. */
abstract class PortCalls extends Comm {
  private static final String TIMEOUT = "timeout";

  PortCalls(@Nullable Context context) {
    super(context);
  }

  /** Returns the name of a new port, which every job of the grid can connect to. */
  public static String openPort() {
    return call(session -> session.ports.open());
  }

  /** As {@link #openPort()}. No hint applies. */
  public static String openPort(Info info) {
    return openPort();
  }

  /** Closes a port of this rank. Calls that wait on it fail. */
  public static void closePort(String name) {
    run(session -> session.ports.close(name));
  }

  /** Waits until a group connects to a port of {@code root}. Only there does {@code port} count. */
  public final Intercomm accept(String port, int root) {
    return accept(port, MPI.INFO_NULL, root);
  }

  /** As {@link #accept(String, int)}, for at most the seconds in the hint {@code timeout}. */
  public final Intercomm accept(String port, Info info, int root) {
    return bridge(
        root, mine -> MPI.session().ports.accept(port, mine, timeout(info).orElse(Duration.ZERO)));
  }

  /** Waits until a group accepts on the port, which counts only at {@code root}. */
  public final Intercomm connect(String port, int root) {
    return connect(port, MPI.INFO_NULL, root);
  }

  /** As {@link #connect(String, int)}, for at most the seconds in the hint {@code timeout}. */
  public final Intercomm connect(String port, Info info, int root) {
    return bridge(
        root, mine -> MPI.session().ports.connect(port, mine, timeout(info).orElse(Duration.ZERO)));
  }

  /** Gives a port a name in the whole grid, until it is withdrawn or this rank ends. */
  public static void publishName(String service, String port) {
    run(session -> session.names.publish(service, port));
  }

  /** As {@link #publishName(String, String)}. No hint applies. */
  public static void publishName(String service, Info info, String port) {
    publishName(service, port);
  }

  /** Withdraws a name that this rank published. */
  public static void unpublishName(String service, String port) {
    run(session -> session.names.unpublish(service, port));
  }

  /** As {@link #unpublishName(String, String)}. No hint applies. */
  public static void unpublishName(String service, Info info, String port) {
    unpublishName(service, port);
  }

  /** Returns the port with that name, and waits for it as long as {@code WEFT_WAIT} says. */
  public static String lookupName(String service) {
    return lookupName(service, MPI.INFO_NULL);
  }

  /** As {@link #lookupName(String)}, but waits for the seconds in the hint {@code timeout}. */
  public static String lookupName(String service, Info info) {
    return call(session -> session.names.lookup(service, timeout(info)));
  }

  private Intercomm bridge(int root, UnaryOperator<byte[]> swap) {
    try {
      Context local = context();
      if (root < 0 || root >= local.local().size()) {
        throw new Fault(
            ErrorClass.ROOT, "there is no rank " + root + " among " + local.local().size());
      }
      return child(new Intercomm(Contexts.bridge(local, root, swap)));
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  private static Optional<Duration> timeout(Info info) {
    String seconds = Info.hints(info).get(TIMEOUT);
    if (seconds != null && !seconds.matches("\\d{1,9}(\\.\\d{1,3})?")) {
      throw new Fault(
          ErrorClass.INFO_VALUE,
          Text.printable("the timeout is \"" + seconds + "\": expected seconds, as in 30 or 0.5"));
    }
    return Optional.ofNullable(seconds).map(text -> Duration.parse("PT" + text + "S"));
  }

  private static String call(Function<Session, String> work) {
    try {
      return work.apply(MPI.session());
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  private static void run(Consumer<Session> work) {
    try {
      work.accept(MPI.session());
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }
}
