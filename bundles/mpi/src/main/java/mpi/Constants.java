package mpi;

import io.weft.mpi.data.ErrorClass;

/**
 * The numbers of {@link MPI}. They have the values that they have in Open MPI, apart from errors
 * and {@link #PROC_NULL}.
 */
abstract class Constants {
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

  Constants() {}
}
