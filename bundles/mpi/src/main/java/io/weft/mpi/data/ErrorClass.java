package io.weft.mpi.data;

/** The standard's classes of error. The ordinal is the code that a program sees. */
public enum ErrorClass {
  SUCCESS,
  BUFFER,
  COUNT,
  TYPE,
  TAG,
  COMM,
  RANK,
  REQUEST,
  ROOT,
  GROUP,
  OP,
  TOPOLOGY,
  DIMS,
  ARG,
  UNKNOWN,
  TRUNCATE,
  OTHER,
  INTERN,
  IN_STATUS,
  PENDING,
  ACCESS,
  AMODE,
  ASSERT,
  BAD_FILE,
  BASE,
  CONVERSION,
  DISP,
  DUP_DATAREP,
  FILE_EXISTS,
  FILE_IN_USE,
  FILE,
  INFO_KEY,
  INFO_NOKEY,
  INFO_VALUE,
  INFO,
  IO,
  KEYVAL,
  LOCKTYPE,
  NAME,
  NO_MEM,
  NOT_SAME,
  NO_SPACE,
  NO_SUCH_FILE,
  PORT,
  QUOTA,
  READ_ONLY,
  RMA_CONFLICT,
  RMA_SYNC,
  SERVICE,
  SIZE,
  SPAWN,
  UNSUPPORTED_DATAREP,
  UNSUPPORTED_OPERATION,
  WIN,
  RMA_RANGE,
  RMA_ATTACH,
  RMA_FLAVOR,
  RMA_SHARED,
  SYSRESOURCE,
  LASTCODE;

  @SuppressWarnings("EnumOrdinal") // The order is the numbering.
  public int code() {
    return ordinal();
  }

  /** Returns the class with that number, or {@link #UNKNOWN}. */
  public static ErrorClass of(int code) {
    return code >= 0 && code <= LASTCODE.code() ? values()[code] : UNKNOWN;
  }
}
