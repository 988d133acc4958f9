package mpi;

import static mpi.Binding.MPI_JAVA;
import static mpi.Binding.OPEN_MPI;

import io.weft.internal.text.Text;
import io.weft.mpi.coll.AlgorithmLoader;
import io.weft.mpi.coll.AlgorithmRegistry;
import io.weft.mpi.data.DirectBuffers;
import io.weft.mpi.data.ElementType;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.Operator;
import io.weft.mpi.data.TypeMap;
import io.weft.mpi.engine.MpiEngine;
import io.weft.mpi.job.Job;
import io.weft.mpi.job.ProcessJob;
import io.weft.mpi.progress.ProgressEngine;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Starts and ends this process's part in a job, and holds the predefined objects.
 *
 * <p>Calls that start with a small letter are those of Open MPI's Java bindings, as are {@link
 * #Init}, {@link #InitThread} and {@link #Finalize}. The others are those of mpiJava 1.2.
 *
 * <p>Each {@code new...Buffer} is direct and in this host's byte order. A {@code slice} is a view
 * from an index to the buffer's capacity or the array's end.
 */
public final class MPI {
  // The numbers are those of Open MPI, apart from the errors and PROC_NULL.
  public static final int THREAD_SINGLE = 0;
  public static final int THREAD_FUNNELED = 1;
  public static final int THREAD_SERIALIZED = 2;
  public static final int THREAD_MULTIPLE = 3;
  public static final int CART = 1;
  public static final int GRAPH = 2;
  public static final int DIST_GRAPH = 3;
  public static final int ANY_SOURCE = -1;
  public static final int ANY_TAG = -1;

  /** MPJ Express's number. Open MPI's, -2, is any source there, so here it is an error. */
  public static final int PROC_NULL = -3;

  public static final int ROOT = -4;
  public static final int UNDEFINED = -32766;
  public static final int IDENT = 0;
  public static final int CONGRUENT = 1;
  public static final int SIMILAR = 2;
  public static final int UNEQUAL = 3;
  public static final int VERSION = 3;
  public static final int SUBVERSION = 1;
  public static final int BSEND_OVERHEAD = 128;
  public static final int SEND_OVERHEAD = 0;
  public static final int RECV_OVERHEAD = 0;

  /** As in MPJ Express, the processors of this host. It is not the size of the job. */
  public static final int NUM_OF_PROCESSORS = Runtime.getRuntime().availableProcessors();

  // Keys of attributes.
  public static final int KEYVAL_INVALID = -1;
  public static final int TAG_UB = 0;
  public static final int HOST = 1;
  public static final int IO = 2;
  public static final int WTIME_IS_GLOBAL = 3;
  public static final int APPNUM = 4;
  public static final int LASTUSEDCODE = 5;
  public static final int UNIVERSE_SIZE = 6;
  public static final int WIN_BASE = 7;
  public static final int WIN_SIZE = 8;
  public static final int WIN_DISP_UNIT = 9;

  // Lengths of names.
  public static final int MAX_OBJECT_NAME = 64;
  public static final int MAX_PORT_NAME = 1024;
  public static final int MAX_DATAREP_STRING = 128;
  public static final int MAX_INFO_KEY = 36;
  public static final int MAX_INFO_VAL = 256;

  // Arrays and files.
  public static final int ORDER_C = 0;
  public static final int ORDER_FORTRAN = 1;
  public static final int DISTRIBUTE_BLOCK = 0;
  public static final int DISTRIBUTE_CYCLIC = 1;
  public static final int DISTRIBUTE_NONE = 2;
  public static final int DISTRIBUTE_DFLT_DARG = -1;
  public static final int MODE_CREATE = 1;
  public static final int MODE_RDONLY = 2;
  public static final int MODE_WRONLY = 4;
  public static final int MODE_RDWR = 8;
  public static final int MODE_DELETE_ON_CLOSE = 16;
  public static final int MODE_UNIQUE_OPEN = 32;
  public static final int MODE_EXCL = 64;
  public static final int MODE_APPEND = 128;
  public static final int MODE_SEQUENTIAL = 256;
  public static final int DISPLACEMENT_CURRENT = -54278278;
  public static final int SEEK_SET = 600;
  public static final int SEEK_CUR = 602;
  public static final int SEEK_END = 604;

  // Windows.
  public static final int MODE_NOCHECK = 1;
  public static final int MODE_NOPRECEDE = 2;
  public static final int MODE_NOPUT = 4;
  public static final int MODE_NOSTORE = 8;
  public static final int MODE_NOSUCCEED = 16;
  public static final int LOCK_EXCLUSIVE = 1;
  public static final int LOCK_SHARED = 2;

  // Classes of error.
  public static final int SUCCESS = ErrorClass.SUCCESS.code();
  public static final int ERR_BUFFER = ErrorClass.BUFFER.code();
  public static final int ERR_COUNT = ErrorClass.COUNT.code();
  public static final int ERR_TYPE = ErrorClass.TYPE.code();
  public static final int ERR_TAG = ErrorClass.TAG.code();
  public static final int ERR_COMM = ErrorClass.COMM.code();
  public static final int ERR_RANK = ErrorClass.RANK.code();
  public static final int ERR_REQUEST = ErrorClass.REQUEST.code();
  public static final int ERR_ROOT = ErrorClass.ROOT.code();
  public static final int ERR_GROUP = ErrorClass.GROUP.code();
  public static final int ERR_OP = ErrorClass.OP.code();
  public static final int ERR_TOPOLOGY = ErrorClass.TOPOLOGY.code();
  public static final int ERR_DIMS = ErrorClass.DIMS.code();
  public static final int ERR_ARG = ErrorClass.ARG.code();
  public static final int ERR_UNKNOWN = ErrorClass.UNKNOWN.code();
  public static final int ERR_TRUNCATE = ErrorClass.TRUNCATE.code();
  public static final int ERR_OTHER = ErrorClass.OTHER.code();
  public static final int ERR_INTERN = ErrorClass.INTERN.code();
  public static final int ERR_IN_STATUS = ErrorClass.IN_STATUS.code();
  public static final int ERR_PENDING = ErrorClass.PENDING.code();
  public static final int ERR_ACCESS = ErrorClass.ACCESS.code();
  public static final int ERR_AMODE = ErrorClass.AMODE.code();
  public static final int ERR_ASSERT = ErrorClass.ASSERT.code();
  public static final int ERR_BAD_FILE = ErrorClass.BAD_FILE.code();
  public static final int ERR_BASE = ErrorClass.BASE.code();
  public static final int ERR_CONVERSION = ErrorClass.CONVERSION.code();
  public static final int ERR_DISP = ErrorClass.DISP.code();
  public static final int ERR_DUP_DATAREP = ErrorClass.DUP_DATAREP.code();
  public static final int ERR_FILE_EXISTS = ErrorClass.FILE_EXISTS.code();
  public static final int ERR_FILE_IN_USE = ErrorClass.FILE_IN_USE.code();
  public static final int ERR_FILE = ErrorClass.FILE.code();
  public static final int ERR_INFO_KEY = ErrorClass.INFO_KEY.code();
  public static final int ERR_INFO_NOKEY = ErrorClass.INFO_NOKEY.code();
  public static final int ERR_INFO_VALUE = ErrorClass.INFO_VALUE.code();
  public static final int ERR_INFO = ErrorClass.INFO.code();
  public static final int ERR_IO = ErrorClass.IO.code();
  public static final int ERR_KEYVAL = ErrorClass.KEYVAL.code();
  public static final int ERR_LOCKTYPE = ErrorClass.LOCKTYPE.code();
  public static final int ERR_NAME = ErrorClass.NAME.code();
  public static final int ERR_NO_MEM = ErrorClass.NO_MEM.code();
  public static final int ERR_NOT_SAME = ErrorClass.NOT_SAME.code();
  public static final int ERR_NO_SPACE = ErrorClass.NO_SPACE.code();
  public static final int ERR_NO_SUCH_FILE = ErrorClass.NO_SUCH_FILE.code();
  public static final int ERR_PORT = ErrorClass.PORT.code();
  public static final int ERR_QUOTA = ErrorClass.QUOTA.code();
  public static final int ERR_READ_ONLY = ErrorClass.READ_ONLY.code();
  public static final int ERR_RMA_CONFLICT = ErrorClass.RMA_CONFLICT.code();
  public static final int ERR_RMA_SYNC = ErrorClass.RMA_SYNC.code();
  public static final int ERR_SERVICE = ErrorClass.SERVICE.code();
  public static final int ERR_SIZE = ErrorClass.SIZE.code();
  public static final int ERR_SPAWN = ErrorClass.SPAWN.code();
  public static final int ERR_UNSUPPORTED_DATAREP = ErrorClass.UNSUPPORTED_DATAREP.code();
  public static final int ERR_UNSUPPORTED_OPERATION = ErrorClass.UNSUPPORTED_OPERATION.code();
  public static final int ERR_WIN = ErrorClass.WIN.code();
  public static final int ERR_RMA_RANGE = ErrorClass.RMA_RANGE.code();
  public static final int ERR_RMA_ATTACH = ErrorClass.RMA_ATTACH.code();
  public static final int ERR_RMA_FLAVOR = ErrorClass.RMA_FLAVOR.code();
  public static final int ERR_RMA_SHARED = ErrorClass.RMA_SHARED.code();
  public static final int ERR_SYSRESOURCE = ErrorClass.SYSRESOURCE.code();
  public static final int ERR_LASTCODE = ErrorClass.LASTCODE.code();

  // Predefined objects.
  public static final Datatype BYTE = Datatype.basic(ElementType.BYTE);
  public static final Datatype CHAR = Datatype.basic(ElementType.CHAR);
  public static final Datatype SHORT = Datatype.basic(ElementType.SHORT);
  public static final Datatype BOOLEAN = Datatype.basic(ElementType.BOOLEAN);
  public static final Datatype INT = Datatype.basic(ElementType.INT);
  public static final Datatype LONG = Datatype.basic(ElementType.LONG);
  public static final Datatype FLOAT = Datatype.basic(ElementType.FLOAT);
  public static final Datatype DOUBLE = Datatype.basic(ElementType.DOUBLE);
  public static final Datatype FLOAT_COMPLEX = Datatype.basic(ElementType.FLOAT_COMPLEX);
  public static final Datatype DOUBLE_COMPLEX = Datatype.basic(ElementType.DOUBLE_COMPLEX);
  public static final Datatype INT2 = Datatype.basic(ElementType.INT2);
  public static final Datatype SHORT_INT = Datatype.basic(ElementType.SHORT_INT);
  public static final Datatype LONG_INT = Datatype.basic(ElementType.LONG_INT);
  public static final Datatype FLOAT_INT = Datatype.basic(ElementType.FLOAT_INT);
  public static final Datatype DOUBLE_INT = Datatype.basic(ElementType.DOUBLE_INT);
  public static final Datatype SHORT2 = Datatype.basic(ElementType.SHORT2);
  public static final Datatype LONG2 = Datatype.basic(ElementType.LONG2);
  public static final Datatype FLOAT2 = Datatype.basic(ElementType.FLOAT2);
  public static final Datatype DOUBLE2 = Datatype.basic(ElementType.DOUBLE2);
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

  private static final List<String> THREAD_LEVELS =
      List.of("SINGLE", "FUNNELED", "SERIALIZED", "MULTIPLE");
  private static final long EPOCH_NANOS = System.nanoTime();

  private static volatile @Nullable MpiSession session;
  private static volatile boolean finalized;

  /** How often MPI has been finalized. Guarded by the class. */
  private static int rounds;

  private MPI() {}

  /**
   * Joins the job, waits for its other ranks, and returns {@code args}, without the three of MPJ
   * Express's launcher if they come first. As in MPJ Express, all ranks may call it again after
   * {@link #Finalize}.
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
    if (isRunning()) {
      throw new MPIException(new Fault(ErrorClass.OTHER, "MPI is already initialized"));
    }
    Class<?> program = program();
    try {
      MpjArguments.check(args, program);
    } catch (Fault fault) {
      throw new MPIException(fault);
    }
    try {
      AlgorithmLoader loader = new AlgorithmLoader(System.getenv());
      start(
          ProcessJob.join(System.getenv(), rounds, _ -> loader.profile()),
          loader,
          required,
          program);
    } catch (IOException e) {
      throw new MPIException(
          new Fault(ErrorClass.OTHER, "cannot join the job: " + Text.reason(e), e));
    }
    try {
      session().engine.connectOnHost();
    } catch (Fault fault) {
      session().engine.job().awaitEndIfEnding();
      throw new MPIException(fault);
    }
    if (MpjArguments.arePresent(args)) {
      args[0] = Integer.toString(COMM_WORLD.rank());
    }
    describe("argv", args == null ? "" : String.join(" ", Arrays.asList(MpjArguments.strip(args))));
    return session().level;
  }

  /**
   * Returns the class that called {@link #Init}, which decides where received objects may come
   * from.
   */
  private static Class<?> program() {
    return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
        .walk(
            frames ->
                frames
                    .<Class<?>>map(StackWalker.StackFrame::getDeclaringClass)
                    .filter(type -> type != MPI.class)
                    .findFirst())
        .orElse(MPI.class);
  }

  static void start(Job job, AlgorithmLoader loader, int level, Class<?> program)
      throws IOException {
    AlgorithmRegistry algorithms;
    MpiEngine engine;
    try {
      algorithms = loader.checked(job);
      engine = new MpiEngine(job);
    } catch (Fault fault) {
      job.abort(2, "cannot start: " + fault.getMessage());
      throw new MPIException(fault);
    }
    COMM_WORLD.open(engine.world(), "MPI_COMM_WORLD");
    COMM_SELF.open(engine.self(), "MPI_COMM_SELF");
    session =
        new MpiSession(
            engine, algorithms, Math.clamp(level, THREAD_SINGLE, THREAD_MULTIPLE), program);
    finalized = false;
    String arch = System.getProperty("os.arch", "");
    describe("command", program.getName());
    describe("maxprocs", Integer.toString(job.size()));
    describe("soft", Integer.toString(job.size()));
    describe("host", host());
    describe("arch", arch.equals("amd64") ? "x86_64" : arch);
    describe("wdir", System.getProperty("user.dir", ""));
    describe("thread_level", "MPI_THREAD_" + THREAD_LEVELS.get(session().level));
  }

  /**
   * Sets a key of {@link #INFO_ENV}. All are optional, so a value that does not fit is left out.
   */
  private static void describe(String key, String value) {
    if (!INFO_ENV.isNull() && !value.isEmpty() && value.length() <= MAX_INFO_VAL) {
      INFO_ENV.put(key, value);
    }
  }

  /**
   * Waits until every rank has called it, and leaves the job. It fails if messages to another job
   * may have been lost. In both bindings that is an exception, unless the program has set a fatal
   * error handler.
   */
  public static synchronized void Finalize() {
    try {
      MpiSession ending = session();
      ending.sendBuffer.drain();
      ending.engine.leave();
      finalized = true;
      rounds++;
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
      throw MPI_JAVA.failed(undelivered(e));
    } catch (Fault fault) {
      throw MPI_JAVA.failed(fault);
    }
  }

  private static Fault undelivered(Exception cause) {
    return new Fault(
        ErrorClass.OTHER, "messages may not have arrived: " + Text.reason(cause), cause);
  }

  /** Returns what exists between the start and the end. */
  static MpiSession session() {
    MpiSession current = session;
    if (current == null) {
      throw new Fault(
          ErrorClass.OTHER,
          finalized ? "MPI is finalized" : "MPI is not initialized: call MPI.Init first");
    }
    return current;
  }

  static MpiEngine engine() {
    return session().engine;
  }

  static ProgressEngine progress() {
    return engine().progress();
  }

  static boolean isRunning() {
    return session != null;
  }

  static MPIException unsupported(String what) {
    return new MPIException(
        new Fault(ErrorClass.UNSUPPORTED_OPERATION, what + " is unsupported in Weft"));
  }

  /** Tells whether {@link #Init} has been called, even if {@link #Finalize} has too. */
  public static boolean isInitialized() {
    return session != null || finalized;
  }

  public static boolean isFinalized() {
    return finalized;
  }

  /** Returns the level that {@link #InitThread} returned. */
  public static int queryThread() {
    return OPEN_MPI.get(() -> session().level);
  }

  public static boolean isThreadMain() {
    return OPEN_MPI.get(() -> session().mainThread.equals(Thread.currentThread()));
  }

  /** Returns seconds since some moment in this process's past. */
  public static double wtime() {
    return (System.nanoTime() - EPOCH_NANOS) * 1e-9;
  }

  /** Returns the resolution of {@link #wtime}. */
  public static double wtick() {
    return 1e-9;
  }

  public static String getProcessorName() {
    return OPEN_MPI.get(MPI::host);
  }

  private static String host() {
    Job job = engine().job();
    return job.locations().get(job.rank()).host();
  }

  public static Version getVersion() {
    return new Version(VERSION, SUBVERSION);
  }

  public static String getLibVersion() {
    return "Weft MPI, for version " + VERSION + "." + SUBVERSION + " of the standard";
  }

  /** Lets buffered sends hold as many bytes as the array has. */
  public static void attachBuffer(byte[] buffer) {
    OPEN_MPI.run(() -> attach(buffer));
  }

  private static void attach(byte[] buffer) {
    session().sendBuffer.attach(buffer, Fault.checkArray(buffer, "bytes").length);
  }

  /** Waits for the buffered sends, and returns the array that was attached, if any. */
  public static byte @Nullable [] detachBuffer() {
    return OPEN_MPI.get(() -> session().sendBuffer.detach());
  }

  /** Does nothing, as the standard allows. */
  public static void pControl(int level, @Nullable Object obj) {}

  /** The mpiJava 1.2 form of {@link #isInitialized}. */
  public static boolean Initialized() {
    return isInitialized();
  }

  public static double Wtime() {
    return wtime();
  }

  public static double Wtick() {
    return wtick();
  }

  public static String Get_processor_name() {
    return MPI_JAVA.get(MPI::host);
  }

  /** The mpiJava 1.2 form of {@link #attachBuffer}. */
  public static void Buffer_attach(byte[] buffer) {
    MPI_JAVA.run(() -> attach(buffer));
  }

  /** MPJ Express's form of {@link #attachBuffer}. */
  public static void Buffer_attach(ByteBuffer buffer) {
    MPI_JAVA.run(() -> session().sendBuffer.attach(null, buffer.capacity()));
  }

  /** The mpiJava 1.2 form of {@link #detachBuffer}. */
  public static byte @Nullable [] Buffer_detach() {
    return MPI_JAVA.get(() -> session().sendBuffer.detach());
  }

  /** Sets the error handler of {@link #COMM_WORLD}. */
  public static void Errorhandler_set(Errhandler errhandler) {
    COMM_WORLD.Errhandler_set(errhandler);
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

  // Calls that make and slice buffers.

  public static ByteBuffer newByteBuffer(int capacity) {
    return DirectBuffers.allocate(capacity).order(ByteOrder.nativeOrder());
  }

  public static ByteBuffer slice(ByteBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice().order(ByteOrder.nativeOrder());
  }

  public static ByteBuffer slice(byte[] buf, int offset) {
    return slice(ByteBuffer.wrap(OPEN_MPI.checkArray(buf, "items")), offset);
  }

  public static CharBuffer newCharBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 2)).asCharBuffer();
  }

  public static CharBuffer slice(CharBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  public static CharBuffer slice(char[] buf, int offset) {
    return slice(CharBuffer.wrap(OPEN_MPI.checkArray(buf, "items")), offset);
  }

  public static ShortBuffer newShortBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 2)).asShortBuffer();
  }

  public static ShortBuffer slice(ShortBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  public static ShortBuffer slice(short[] buf, int offset) {
    return slice(ShortBuffer.wrap(OPEN_MPI.checkArray(buf, "items")), offset);
  }

  public static IntBuffer newIntBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 4)).asIntBuffer();
  }

  public static IntBuffer slice(IntBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  public static IntBuffer slice(int[] buf, int offset) {
    return slice(IntBuffer.wrap(OPEN_MPI.checkArray(buf, "items")), offset);
  }

  public static LongBuffer newLongBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 8)).asLongBuffer();
  }

  public static LongBuffer slice(LongBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  public static LongBuffer slice(long[] buf, int offset) {
    return slice(LongBuffer.wrap(OPEN_MPI.checkArray(buf, "items")), offset);
  }

  public static FloatBuffer newFloatBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 4)).asFloatBuffer();
  }

  public static FloatBuffer slice(FloatBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  public static FloatBuffer slice(float[] buf, int offset) {
    return slice(FloatBuffer.wrap(OPEN_MPI.checkArray(buf, "items")), offset);
  }

  public static DoubleBuffer newDoubleBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 8)).asDoubleBuffer();
  }

  public static DoubleBuffer slice(DoubleBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  public static DoubleBuffer slice(double[] buf, int offset) {
    return slice(DoubleBuffer.wrap(OPEN_MPI.checkArray(buf, "items")), offset);
  }
}
