package io.weft.cli.transfer;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.support.foreign.Function;
import io.weft.support.foreign.Function.Outcome;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The file system calls that the JDK lacks, or makes at several times the cost. Each documents its
 * fallback.
 */
final class LinuxFiles {
  private static final boolean AVAILABLE =
      "Linux".equals(System.getProperty("os.name")) && ValueLayout.ADDRESS.byteSize() == 8;

  private static final int ENOENT = 2;
  private static final int EINVAL = 22;
  private static final int ENOSYS = 38;
  private static final int ENODATA = 61;
  private static final int EOPNOTSUPP = 95;
  private static final int AT_FDCWD = -100;
  private static final int O_NONBLOCK = 0x800;
  private static final int O_CLOEXEC = 0x80000;
  private static final int F_SETSIG = 10;
  private static final int F_SETLEASE = 1024;
  private static final int F_RDLCK = 0;
  private static final int SIGURG = 23;
  private static final int AT_SYMLINK_NOFOLLOW = 0x100;
  private static final int AT_NO_AUTOMOUNT = 0x800;
  private static final int STATX_BASIC_STATS = 0x7ff;
  private static final int STATX_BLOCKS = 0x400;
  private static final int RENAME_NOREPLACE = 1;
  private static final int MAX_XATTR_BYTES = 65536;
  private static final long UTIME_OMIT = (1 << 30) - 2;
  private static final long NANOS_PER_SECOND = 1_000_000_000;
  private static final byte[] ACL_NAME = "system.posix_acl_access".getBytes(US_ASCII);

  // Offsets in struct statx, which are the same on every architecture.
  private static final int STX_MASK = 0;
  private static final int STX_NLINK = 16;
  private static final int STX_GID = 24;
  private static final int STX_MODE = 28;
  private static final int STX_INO = 32;
  private static final int STX_SIZE = 40;
  private static final int STX_BLOCKS = 48;
  private static final int STX_CTIME = 96;
  private static final int STX_MTIME = 112;
  private static final int STX_DEV_MAJOR = 136;
  private static final int STX_DEV_MINOR = 140;

  private static final ThreadLocal<Arguments> ARGUMENTS = ThreadLocal.withInitial(Arguments::new);
  private static final Map<String, Optional<Function>> FUNCTIONS = new ConcurrentHashMap<>();

  /** An open file system. Write errors since it was opened make {@link #sync} fail. */
  record Volume(Path folder, int descriptor) implements Closeable {
    void sync() throws IOException {
      check(folder, call("syncfs", descriptor));
    }

    @Override
    public void close() {
      call("close", descriptor);
    }
  }

  /** One thread's native memory for the arguments of a call: a struct and two strings. */
  private static final class Arguments {
    private static final int STRUCT_BYTES = 256;
    private static final int PATH_MAX = 4096;

    final ByteBuffer struct =
        ByteBuffer.allocateDirect(STRUCT_BYTES + 2 * (PATH_MAX + 1)).order(ByteOrder.nativeOrder());
    final long address = MemorySegment.ofBuffer(struct).address();
    final MemorySegment errno = Arena.ofAuto().allocate(Linker.Option.captureStateLayout());

    long first(Path path) {
      return string(STRUCT_BYTES, PathBytes.of(path));
    }

    long second(byte[] bytes) {
      return string(STRUCT_BYTES + PATH_MAX + 1, bytes);
    }

    /** A string that is cut short here is still too long for the kernel, which refuses it. */
    private long string(int offset, byte[] bytes) {
      int length = Math.min(bytes.length, PATH_MAX);
      struct.put(offset, bytes, 0, length).put(offset + length, (byte) 0);
      return address + offset;
    }
  }

  private LinuxFiles() {}

  /** Opens the file system of a folder, if syncfs exists and reports errors, as since Linux 5.8. */
  static Optional<Volume> volume(Path folder) {
    String release = System.getProperty("os.version", "");
    if (!has("syncfs") || release.matches("([0-4]|5\\.[0-7])(\\D.*)?")) {
      return Optional.empty();
    }
    int descriptor = open(folder);
    return descriptor < 0 ? Optional.empty() : Optional.of(new Volume(folder, descriptor));
  }

  /** Tells whether a file's file system has no fsync at all, as opposed to one that has failed. */
  static boolean lacksSync(Path file) {
    int descriptor = AVAILABLE ? open(file) : -1;
    if (descriptor < 0) {
      return false;
    }
    Outcome outcome = call("fsync", descriptor);
    call("close", descriptor);
    return (int) outcome.value() < 0
        && Set.of(EINVAL, ENOSYS, EOPNOTSUPP).contains(outcome.errno());
  }

  /** Returns a file's status, or null if it is missing. The JDK does it where statx fails. */
  static @Nullable FileStatus status(Path path, boolean follow) throws IOException {
    if (!has("statx")) {
      return FileStatus.findPortably(path, follow);
    }
    Arguments arguments = ARGUMENTS.get();
    int flags = AT_NO_AUTOMOUNT | (follow ? 0 : AT_SYMLINK_NOFOLLOW);
    Outcome outcome =
        call("statx", AT_FDCWD, arguments.first(path), flags, STATX_BASIC_STATS, arguments.address);
    if ((int) outcome.value() != 0) {
      return outcome.errno() == ENOENT ? null : FileStatus.findPortably(path, follow);
    }
    ByteBuffer found = arguments.struct;
    return new FileStatus(
        found.getChar(STX_MODE),
        device(found.getInt(STX_DEV_MAJOR), found.getInt(STX_DEV_MINOR)),
        found.getLong(STX_INO),
        found.getInt(STX_NLINK),
        found.getInt(STX_GID),
        found.getLong(STX_SIZE),
        (found.getInt(STX_MASK) & STATX_BLOCKS) == 0 ? 0 : 512 * found.getLong(STX_BLOCKS),
        nanos(found, STX_MTIME),
        nanos(found, STX_CTIME));
  }

  /** As makedev, for the kernel's 12 and 20 bits. */
  private static long device(long major, long minor) {
    return (minor & 0xff) | (major << 8) | ((minor & ~0xffL) << 12);
  }

  /** Like the JDK, gives the nearest time for one that is out of range. */
  private static long nanos(ByteBuffer struct, int timestamp) {
    long whole = TimeUnit.SECONDS.toNanos(struct.getLong(timestamp));
    long sum = whole + struct.getInt(timestamp + Long.BYTES);
    return sum < whole ? Long.MAX_VALUE : sum;
  }

  /** Sets a modification time without following a link. Returns false if it could not. */
  static boolean trySetTime(Path path, long nanos) {
    if (!AVAILABLE) {
      return false;
    }
    Arguments arguments = ARGUMENTS.get();
    ByteBuffer times = arguments.struct.clear().putLong(0).putLong(UTIME_OMIT);
    times.putLong(Math.floorDiv(nanos, NANOS_PER_SECOND));
    times.putLong(Math.floorMod(nanos, NANOS_PER_SECOND));
    long name = arguments.first(path);
    return (int) call("utimensat", AT_FDCWD, name, arguments.address, AT_SYMLINK_NOFOLLOW).value()
        == 0;
  }

  /** Renames a file unless the new name is taken. Returns false if it could not, as on NFS. */
  static boolean tryRenameIfFree(Path from, Path to) {
    if (!has("renameat2")) {
      return false;
    }
    Arguments arguments = ARGUMENTS.get();
    long source = arguments.first(from);
    long target = arguments.second(PathBytes.of(to));
    return (int) call("renameat2", AT_FDCWD, source, AT_FDCWD, target, RENAME_NOREPLACE).value()
        == 0;
  }

  /** Returns the POSIX access ACL in the kernel's encoding. Other systems report none. */
  static Optional<byte[]> acl(Path path) throws IOException {
    if (!AVAILABLE || readAcl(path, 0, 0) <= 0) {
      return Optional.empty();
    }
    try (NativeMemory memory = new NativeMemory()) {
      long value = memory.allocate(MAX_XATTR_BYTES);
      long length = readAcl(path, value, MAX_XATTR_BYTES);
      return length <= 0 ? Optional.empty() : Optional.of(NativeMemory.read(value, length));
    }
  }

  /** Returns the ACL's length, or -1 if there is none. */
  private static long readAcl(Path path, long value, int room) throws IOException {
    Arguments arguments = ARGUMENTS.get();
    Outcome outcome =
        call("getxattr", arguments.first(path), arguments.second(ACL_NAME), value, room);
    if (outcome.errno() != ENODATA && outcome.errno() != EOPNOTSUPP) {
      check(path, outcome);
    }
    return outcome.value();
  }

  /**
   * Tells whether it is certain that no process has the file open or mapped for writing. The kernel
   * grants a read lease only then, and only to the file's owner. Elsewhere it is never certain.
   */
  static boolean hasNoWriter(Path file) {
    int descriptor = AVAILABLE ? open(file) : -1;
    if (descriptor < 0) {
      return false;
    }
    try {
      // A writer that comes before the close raises a signal, and the usual one ends the process.
      return (int) call("fcntl", descriptor, F_SETSIG, SIGURG).value() == 0
          && (int) call("fcntl", descriptor, F_SETLEASE, F_RDLCK).value() == 0;
    } finally {
      call("close", descriptor);
    }
  }

  /** Makes a symbolic link. On other systems the target loses repeated and trailing slashes. */
  static void symlink(Path link, byte[] target) throws IOException {
    if (!AVAILABLE) {
      Files.createSymbolicLink(link, PathBytes.toPath(target));
      return;
    }
    Arguments arguments = ARGUMENTS.get();
    check(link, call("symlink", arguments.second(target), arguments.first(link)));
  }

  private static int open(Path path) {
    return (int) call("open", ARGUMENTS.get().first(path), O_NONBLOCK | O_CLOEXEC).value();
  }

  private static void check(Path path, Outcome outcome) throws FileSystemException {
    if ((int) outcome.value() < 0) {
      throw new FileSystemException(path.toString(), null, Libc.describe(outcome.errno()));
    }
  }

  private static boolean has(String name) {
    return AVAILABLE && find(name).isPresent();
  }

  private static Outcome call(String name, long... arguments) {
    return find(name).orElseThrow().attempt(ARGUMENTS.get().errno, arguments);
  }

  private static Optional<Function> find(String name) {
    return FUNCTIONS.computeIfAbsent(
        name, symbol -> Linker.nativeLinker().defaultLookup().find(symbol).map(Function::new));
  }
}
