package mpi;

import io.weft.internal.text.Text;
import io.weft.mpi.coll.AlgorithmLoader;
import io.weft.mpi.coll.AlgorithmRegistry;
import io.weft.mpi.data.ElementType;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.Operator;
import io.weft.mpi.data.TypeMap;
import io.weft.mpi.engine.Engine;
import io.weft.mpi.job.Job;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Starts and ends this process's part in a job, and holds the predefined objects.
 *
 * <p>Calls that start with a small letter are those of Open MPI's Java bindings, as are {@link
 * #Init}, {@link #InitThread} and {@link #Finalize}. The others are those of mpiJava 1.2.
 */
public final class MPI extends BufferCalls {
  public static final Datatype BYTE =
      Datatype.basic(ElementType.BYTE, ElementType.BYTE, ElementType.BYTE);
  public static final Datatype CHAR =
      Datatype.basic(ElementType.CHAR, ElementType.CHAR, ElementType.CHAR);
  public static final Datatype SHORT =
      Datatype.basic(ElementType.SHORT, ElementType.SHORT, ElementType.SHORT);
  public static final Datatype BOOLEAN =
      Datatype.basic(ElementType.BOOLEAN, ElementType.BOOLEAN, ElementType.BOOLEAN);
  public static final Datatype INT =
      Datatype.basic(ElementType.INT, ElementType.INT, ElementType.INT);
  public static final Datatype LONG =
      Datatype.basic(ElementType.LONG, ElementType.LONG, ElementType.LONG);
  public static final Datatype FLOAT =
      Datatype.basic(ElementType.FLOAT, ElementType.FLOAT, ElementType.FLOAT);
  public static final Datatype DOUBLE =
      Datatype.basic(ElementType.DOUBLE, ElementType.DOUBLE, ElementType.DOUBLE);
  public static final Datatype FLOAT_COMPLEX =
      Datatype.basic(ElementType.FLOAT_COMPLEX, ElementType.FLOAT, ElementType.FLOAT);
  public static final Datatype DOUBLE_COMPLEX =
      Datatype.basic(ElementType.DOUBLE_COMPLEX, ElementType.DOUBLE, ElementType.DOUBLE);
  public static final Datatype INT2 =
      Datatype.basic(ElementType.INT2, ElementType.BYTE, ElementType.INT);
  public static final Datatype SHORT_INT =
      Datatype.basic(ElementType.SHORT_INT, ElementType.BYTE, ElementType.BYTE);
  public static final Datatype LONG_INT =
      Datatype.basic(ElementType.LONG_INT, ElementType.BYTE, ElementType.BYTE);
  public static final Datatype FLOAT_INT =
      Datatype.basic(ElementType.FLOAT_INT, ElementType.BYTE, ElementType.BYTE);
  public static final Datatype DOUBLE_INT =
      Datatype.basic(ElementType.DOUBLE_INT, ElementType.BYTE, ElementType.BYTE);
  public static final Datatype SHORT2 =
      Datatype.basic(ElementType.SHORT2, ElementType.SHORT, ElementType.SHORT);
  public static final Datatype LONG2 =
      Datatype.basic(ElementType.LONG2, ElementType.LONG, ElementType.LONG);
  public static final Datatype FLOAT2 =
      Datatype.basic(ElementType.FLOAT2, ElementType.FLOAT, ElementType.FLOAT);
  public static final Datatype DOUBLE2 =
      Datatype.basic(ElementType.DOUBLE2, ElementType.DOUBLE, ElementType.DOUBLE);
  public static final Datatype PACKED = Datatype.special("PACKED", BYTE.layout(), false);
  public static final Datatype OBJECT = Datatype.special("OBJECT", BYTE.layout(), true);
  public static final Datatype LB = Datatype.special("LB", TypeMap.LOWER, false);
  public static final Datatype UB = Datatype.special("UB", TypeMap.UPPER, false);
  public static final Datatype DATATYPE_NULL = Datatype.special("DATATYPE_NULL", null, false);
  public static final Datatype NULL = DATATYPE_NULL;

  public static final Int2 int2 = new Int2();
  public static final ShortInt shortInt = new ShortInt();
  public static final LongInt longInt = new LongInt();
  public static final FloatInt floatInt = new FloatInt();
  public static final DoubleInt doubleInt = new DoubleInt();

  public static final Op MAX = new Op(Operator.MAX);
  public static final Op MIN = new Op(Operator.MIN);
  public static final Op SUM = new Op(Operator.SUM);
  public static final Op PROD = new Op(Operator.PROD);
  public static final Op LAND = new Op(Operator.LAND);
  public static final Op BAND = new Op(Operator.BAND);
  public static final Op LOR = new Op(Operator.LOR);
  public static final Op BOR = new Op(Operator.BOR);
  public static final Op LXOR = new Op(Operator.LXOR);
  public static final Op BXOR = new Op(Operator.BXOR);
  public static final Op MINLOC = new Op(Operator.MINLOC);
  public static final Op MAXLOC = new Op(Operator.MAXLOC);
  public static final Op REPLACE = new Op(Operator.REPLACE);
  public static final Op NO_OP = new Op(Operator.NO_OP);

  public static final Errhandler ERRORS_ARE_FATAL = new Errhandler(true);
  public static final Errhandler ERRORS_RETURN = new Errhandler(false);
  public static final Intracomm COMM_WORLD = new Intracomm(null);
  public static final Intracomm COMM_SELF = new Intracomm(null);
  public static final Group GROUP_EMPTY = new Group(List.of());
  public static final Request REQUEST_NULL = new Request();
  public static final Status EMPTY_STATUS = new Status();
  public static final Info INFO_ENV = new Info(Map.of());
  public static final Info INFO_NULL = new Info(null);

  /** In mpiJava 1.2 a null handle is Java's null. */
  public static final @Nullable Comm COMM_NULL = null;

  public static final @Nullable Group GROUP_NULL = null;

  private static final long EPOCH_NANOS = System.nanoTime();

  private static volatile @Nullable Session session;
  private static volatile boolean finalized;

  private MPI() {}

  /**
   * Joins the job, waits for its other ranks, and returns {@code args}, without the three of MPJ
   * Express's launcher if they come first.
   */
  public static String[] Init(String[] args) {
    InitThread(args, THREAD_SINGLE);
    return MpjArguments.strip(args);
  }

  /**
   * As {@link #Init}. Returns the level asked for: every call is safe for many threads at any
   * level.
   */
  public static synchronized int InitThread(String[] args, int required) {
    if (isInitialized()) {
      throw new MPIException(new Fault(ErrorClass.OTHER, "MPI is already initialized"));
    }
    try {
      MpjArguments.check(args);
    } catch (Fault fault) {
      throw new MPIException(fault);
    }
    try {
      AlgorithmLoader repertoire = new AlgorithmLoader(System.getenv());
      start(Job.join(_ -> repertoire.profile()), repertoire, required);
    } catch (IOException e) {
      throw new MPIException(
          new Fault(ErrorClass.OTHER, "cannot join the job: " + Text.reason(e), e));
    }
    if (MpjArguments.arePresent(args)) {
      args[0] = Integer.toString(COMM_WORLD.getRank());
    }
    return queryThread();
  }

  static void start(Job job, AlgorithmLoader repertoire, int level) throws IOException {
    AlgorithmRegistry algorithms;
    Engine engine;
    try {
      algorithms = repertoire.checked(job);
      engine = new Engine(job);
    } catch (Fault fault) {
      job.abort(2, "cannot start: " + fault.getMessage());
      throw new MPIException(fault);
    }
    COMM_WORLD.open(engine.world(), "MPI_COMM_WORLD");
    COMM_SELF.open(engine.self(), "MPI_COMM_SELF");
    session = new Session(engine, algorithms, Math.clamp(level, THREAD_SINGLE, THREAD_MULTIPLE));
    INFO_ENV.set("maxprocs", Integer.toString(job.size()));
    INFO_ENV.set("host", getProcessorName());
  }

  /**
   * Waits until every rank has called it, and leaves the job. It fails if messages to another job
   * may have been lost.
   */
  public static synchronized void Finalize() {
    try {
      Session ending = session();
      ending.sendSpace.drain();
      ending.engine.leave();
      finalized = true;
      session = null;
      ending.ports.close();
      ending.names.close();
      Optional<Fault> loss = ending.engine.unreportedLoss();
      ending.engine.close();
      ending.engine.job().close();
      if (loss.isPresent()) {
        throw undelivered(loss.get());
      }
    } catch (IOException e) {
      throw MPI.failed(undelivered(e));
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  private static Fault undelivered(Exception cause) {
    return new Fault(
        ErrorClass.OTHER, "messages may not have arrived: " + Text.reason(cause), cause);
  }

  /** Returns what exists between the start and the end. */
  static Session session() {
    Session current = session;
    if (current == null) {
      throw new Fault(
          ErrorClass.OTHER,
          finalized ? "MPI is finalized" : "MPI is not initialized: call MPI.Init first");
    }
    return current;
  }

  static Engine engine() {
    return session().engine;
  }

  static boolean isRunning() {
    return session != null;
  }

  /** Handles the error of a call that has no communicator. */
  static MPIException failed(Fault fault) {
    return COMM_WORLD.failed(fault);
  }

  /** As {@link Fault#checkArray}, in a call that has no communicator and catches no fault. */
  static <T> T checkArray(@Nullable T array, String what) {
    try {
      return Fault.checkArray(array, what);
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  static MPIException unsupported(String what) {
    return new MPIException(
        new Fault(ErrorClass.UNSUPPORTED_OPERATION, what + " is unsupported in Weft"));
  }

  /** Tells whether {@link #Init} has been called, even if {@link #Finalize} has too. */
  public static boolean isInitialized() {
    return session != null || finalized;
  }

  /** Tells whether {@link #Finalize} has returned. */
  public static boolean isFinalized() {
    return finalized;
  }

  /** Returns the level that {@link #InitThread} returned. */
  public static int queryThread() {
    try {
      return session().level;
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Tells whether this thread initialized MPI. */
  public static boolean isThreadMain() {
    try {
      return session().mainThread.equals(Thread.currentThread());
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Returns seconds since some moment in this process's past. */
  public static double wtime() {
    return (System.nanoTime() - EPOCH_NANOS) * 1e-9;
  }

  /** Returns the resolution of {@link #wtime}. */
  public static double wtick() {
    return 1e-9;
  }

  /** Returns this host's name. */
  public static String getProcessorName() {
    try {
      Job job = engine().job();
      return job.locations().get(job.rank()).host();
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Returns the version of the standard. */
  public static Version getVersion() {
    return new Version(VERSION, SUBVERSION);
  }

  /** Names this library. */
  public static String getLibVersion() {
    return "Weft MPI, for version " + VERSION + "." + SUBVERSION + " of the standard";
  }

  /** Lets buffered sends hold as many bytes as the array has. */
  public static void attachBuffer(byte[] buffer) {
    try {
      session().sendSpace.attach(buffer, Fault.checkArray(buffer, "bytes").length);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Waits for the buffered sends, and returns the array that was attached, if any. */
  public static byte @Nullable [] detachBuffer() {
    try {
      return session().sendSpace.detach();
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** Does nothing, as the standard allows. */
  public static void pControl(int level, @Nullable Object obj) {}

  /** The mpiJava 1.2 form of {@link #isInitialized}. */
  public static boolean Initialized() {
    return isInitialized();
  }

  /** The mpiJava 1.2 form of {@link #wtime}. */
  public static double Wtime() {
    return wtime();
  }

  /** The mpiJava 1.2 form of {@link #wtick}. */
  public static double Wtick() {
    return wtick();
  }

  /** The mpiJava 1.2 form of {@link #getProcessorName}. */
  public static String Get_processor_name() {
    return getProcessorName();
  }

  /** The mpiJava 1.2 form of {@link #attachBuffer}. */
  public static void Buffer_attach(byte[] buffer) {
    attachBuffer(buffer);
  }

  /** MPJ Express's form of {@link #attachBuffer}. */
  public static void Buffer_attach(ByteBuffer buffer) {
    try {
      session().sendSpace.attach(null, buffer.capacity());
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  /** The mpiJava 1.2 form of {@link #detachBuffer}. */
  public static byte @Nullable [] Buffer_detach() {
    return detachBuffer();
  }

  /** Sets the error handler of {@link #COMM_WORLD}. */
  public static void Errorhandler_set(Errhandler errhandler) {
    COMM_WORLD.setErrhandler(errhandler);
  }

  /** Returns the error handler of {@link #COMM_WORLD}. */
  public static Errhandler Errorhandler_get() {
    return COMM_WORLD.getErrhandler();
  }

  /** MPJ Express's form of {@link #InitThread}. */
  public static String[] initThread(int required, int provided, String[] args) {
    InitThread(args, required);
    return MpjArguments.strip(args);
  }

  /** MPJ Express's form of {@link #isThreadMain}. */
  public static boolean isMainThread() {
    return isThreadMain();
  }
}
