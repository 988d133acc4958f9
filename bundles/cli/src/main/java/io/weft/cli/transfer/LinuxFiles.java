package io.weft.cli.transfer;

import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.support.foreign.Function;
import io.weft.support.foreign.Function.Outcome;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The file system calls that Linux has and the JDK lacks. Each documents its fallback. */
final class LinuxFiles {
  private static final boolean AVAILABLE =
      "Linux".equals(System.getProperty("os.name")) && ValueLayout.ADDRESS.byteSize() == 8;

  private static final int EINVAL = 22;
  private static final int ERANGE = 34;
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
  private static final int STATX_BLOCKS = 0x400;
  private static final int STATX_BYTES = 256;
  private static final int STX_BLOCKS_OFFSET = 48;
  private static final int USUAL_XATTR_BYTES = 512;
  private static final int MAX_XATTR_BYTES = 65536;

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

  /** Returns how much of the disk a file takes, where that is known. */
  static OptionalLong allocatedBytes(Path file) {
    if (!has("statx")) {
      return OptionalLong.empty();
    }
    try (NativeMemory memory = new NativeMemory()) {
      long status = memory.allocate(STATX_BYTES);
      Outcome outcome = call("statx", AT_FDCWD, string(memory, file), 0, STATX_BLOCKS, status);
      return (int) outcome.value() == 0
          ? OptionalLong.of(512 * NativeMemory.readWord(status + STX_BLOCKS_OFFSET))
          : OptionalLong.empty();
    }
  }

  /** Returns the POSIX access ACL in the kernel's encoding. Other systems report none. */
  static Optional<byte[]> acl(Path path) throws IOException {
    return AVAILABLE ? acl(path, USUAL_XATTR_BYTES) : Optional.empty();
  }

  private static Optional<byte[]> acl(Path path, int room) throws IOException {
    try (NativeMemory memory = new NativeMemory()) {
      long value = memory.allocate(room);
      long name = memory.string("system.posix_acl_access");
      Outcome outcome = call("getxattr", string(memory, path), name, value, room);
      if (outcome.value() >= 0) {
        return Optional.of(NativeMemory.read(value, outcome.value()));
      }
      if (outcome.errno() == ERANGE && room < MAX_XATTR_BYTES) {
        return acl(path, MAX_XATTR_BYTES);
      }
      if (outcome.errno() != ENODATA && outcome.errno() != EOPNOTSUPP) {
        check(path, outcome);
      }
      return Optional.empty();
    }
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
    try (NativeMemory memory = new NativeMemory()) {
      check(link, call("symlink", string(memory, target), string(memory, link)));
    }
  }

  private static int open(Path path) {
    try (NativeMemory memory = new NativeMemory()) {
      return (int) call("open", string(memory, path), O_NONBLOCK | O_CLOEXEC).value();
    }
  }

  private static long string(NativeMemory memory, Path path) {
    return string(memory, PathBytes.of(path));
  }

  private static long string(NativeMemory memory, byte[] bytes) {
    return memory.copy(Arrays.copyOf(bytes, bytes.length + 1));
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
    return find(name).orElseThrow().attempt(arguments);
  }

  private static Optional<Function> find(String name) {
    return FUNCTIONS.computeIfAbsent(
        name, _ -> Linker.nativeLinker().defaultLookup().find(name).map(Function::new));
  }
}
