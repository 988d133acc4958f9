package io.weft.cli.exec;

import io.weft.cli.shell.ProgramSearch;
import io.weft.cli.shell.UnixFlavor;
import io.weft.internal.ffi.NativeMemory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts one process with {@code posix_spawn}. Its fields describe the process. */
final class Spawner {
  static final int ENOENT = 2;

  private static final int ENOEXEC = 8;
  private static final int EACCES = 13;
  private static final int POSIX_SPAWN_SETPGROUP = 0x2;
  private static final int POSIX_SPAWN_SETSIGDEF = 0x4;
  private static final int POSIX_SPAWN_SETSIGMASK = 0x8;
  private static final int POSIX_SPAWN_SETSID = UnixFlavor.constant(0x80, 0x400);
  private static final int POSIX_SPAWN_CLOEXEC_DEFAULT = UnixFlavor.constant(0, 0x4000);

  /** Room for the attributes, the file actions or a signal set, which are all opaque. */
  private static final int OPAQUE_BYTES = 512;

  /** The signals 32 and 33, which glibc would otherwise leave ignored in the child. */
  private static final long GLIBC_SIGNALS = UnixFlavor.MAC ? 0 : 3L << 31;

  /** How many descriptors other threads may open between the listing and the start. */
  private static final int DESCRIPTOR_MARGIN = 512;

  private static final int UNLISTED_DESCRIPTORS = 65_536;

  private static final String SYSTEM_PATH = "/bin:/usr/bin";

  private final List<byte[]> command;

  ChildEnvironment environment = ChildEnvironment.of(List.of());
  ChildProcess.Group group = ChildProcess.Group.SAME;
  @Nullable Path folder;

  /** The descriptors that become its standard input, output and error. */
  List<Integer> streams = List.of(0, 1, 2);

  /** The device that takes the place of {@link #streams}, as its controlling terminal. */
  @Nullable String terminal;

  /** Further descriptors that it inherits. */
  List<Integer> kept = List.of();

  /** Whether {@link ChildReaper} leaves it alone. */
  boolean outlivesParent;

  /** Whether to use the calls that glibc added after 2.28, where they are present. */
  boolean recentCalls = true;

  Spawner(List<byte[]> command) {
    if (command.isEmpty()) {
      throw new IllegalArgumentException("there is no program to run");
    }
    this.command = List.copyOf(command);
  }

  static List<byte[]> encode(List<String> words) {
    return words.stream().map(word -> word.getBytes(ChildEnvironment.CHARSET)).toList();
  }

  /** Returns the child's process ID. */
  int spawn() throws IOException {
    if (folder != null && !Files.isDirectory(folder)) {
      throw new IOException("cannot run a program in " + folder + ": there is no such folder");
    }
    try (NativeMemory memory = new NativeMemory()) {
      long attributes = memory.allocate(OPAQUE_BYTES);
      long actions = memory.allocate(OPAQUE_BYTES);
      check("posix_spawnattr_init", attributes);
      try {
        check("posix_spawn_file_actions_init", actions);
        setAttributes(memory, attributes);
        addStreams(memory, actions);
        addClosing(actions);
        return spawn(memory, attributes, actions, withUsersLimit(addFolder(memory, actions)));
      } finally {
        SystemCalls.unchecked("posix_spawn_file_actions_destroy", actions);
        SystemCalls.unchecked("posix_spawnattr_destroy", attributes);
      }
    }
  }

  private int spawn(NativeMemory memory, long attributes, long actions, List<byte[]> words)
      throws IOException {
    long pid = memory.word();
    long program = memory.copy(words.getFirst());
    long argv = array(memory, words);
    long envp = array(memory, environment.entries());
    int errno =
        SystemCalls.unchecked("posix_spawnp", pid, program, actions, attributes, argv, envp);
    if (errno == ENOEXEC) { // A script with no #! line, which execvp too would give to the shell.
      argv = array(memory, prefixed(words, "sh", "-c", "exec \"$@\"", "sh"));
      program = memory.string("/bin/sh");
      errno = SystemCalls.unchecked("posix_spawn", pid, program, actions, attributes, argv, envp);
    }
    if (errno != 0) {
      String name = new String(command.getFirst(), ChildEnvironment.CHARSET);
      throw new ChildProcess.StartException(
          name, errno == EACCES && isAbsent(name) ? ENOENT : errno);
    }
    return (int) NativeMemory.readWord(pid);
  }

  /** The search also ends with EACCES if it only passed a folder that the user cannot enter. */
  private static boolean isAbsent(String program) {
    return !program.contains("/")
        && Stream.of(System.getenv().getOrDefault("PATH", "").split(":", -1))
            .noneMatch(entry -> new File(entry.isEmpty() ? "." : entry, program).exists());
  }

  private void setAttributes(NativeMemory memory, long attributes) throws IOException {
    long defaults = memory.allocate(OPAQUE_BYTES);
    NativeMemory.writeWord(defaults, group == ChildProcess.Group.NEW_SESSION ? -1 : GLIBC_SIGNALS);
    check("posix_spawnattr_setsigdefault", attributes, defaults);
    check("posix_spawnattr_setsigmask", attributes, memory.allocate(OPAQUE_BYTES));
    int groupFlag =
        switch (group) {
          case SAME -> 0;
          case NEW_GROUP -> POSIX_SPAWN_SETPGROUP;
          case NEW_SESSION -> POSIX_SPAWN_SETSID;
        };
    check(
        "posix_spawnattr_setflags",
        attributes,
        groupFlag | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_CLOEXEC_DEFAULT);
  }

  private void addStreams(NativeMemory memory, long actions) throws IOException {
    if (terminal != null) {
      // A session leader that opens a terminal acquires it.
      long device = memory.string(terminal);
      check("posix_spawn_file_actions_addopen", actions, 0, device, SystemCalls.O_RDWR, 0);
    }
    for (int target = 0; target < streams.size(); target++) {
      int source = terminal != null ? 0 : streams.get(target);
      if (source != target || UnixFlavor.MAC) {
        check("posix_spawn_file_actions_adddup2", actions, source, target);
      }
    }
  }

  /** The JVM does not mark its descriptors close-on-exec. */
  private void addClosing(long actions) throws IOException {
    if (UnixFlavor.MAC) { // A flag closes all that no action names.
      for (int fd : kept) {
        check("posix_spawn_file_actions_adddup2", actions, fd, fd);
      }
      return;
    }
    String closeFrom = "posix_spawn_file_actions_addclosefrom_np";
    int last = kept.stream().reduce(2, Math::max);
    boolean inOneCall = recentCalls && SystemCalls.has(closeFrom);
    int end = inOneCall ? last : highestDescriptor() + DESCRIPTOR_MARGIN;
    for (int fd = 3; fd <= end; fd++) {
      // It refuses a number beyond the process's limit, and ignores one that is not open.
      if (!kept.contains(fd)
          && SystemCalls.unchecked("posix_spawn_file_actions_addclose", actions, fd) != 0) {
        break;
      }
    }
    if (inOneCall) {
      check(closeFrom, actions, last + 1L);
    }
  }

  private static int highestDescriptor() {
    String[] open = new File("/dev/fd").list();
    return open == null
        ? UNLISTED_DESCRIPTORS
        : Stream.of(open).mapToInt(Integer::parseInt).max().orElse(UNLISTED_DESCRIPTORS);
  }

  /** Returns the command, behind {@code env -C} if the library cannot change the folder. */
  private List<byte[]> addFolder(NativeMemory memory, long actions) throws IOException {
    String addChdir = "posix_spawn_file_actions_addchdir_np";
    if (folder == null) {
      return command;
    }
    if (!recentCalls || !SystemCalls.has(addChdir)) {
      return prefixed(command, "/usr/bin/env", "-C", folder.toString(), "--");
    }
    check(addChdir, actions, memory.copy(folder.toString().getBytes(ChildEnvironment.CHARSET)));
    return command;
  }

  /**
   * The JVM has raised its soft limit on open files, and a program that uses {@code select} needs
   * the user's. {@code posix_spawn} cannot set a limit, so {@code prlimit} does, where it exists.
   */
  private List<byte[]> withUsersLimit(List<byte[]> words) {
    String limit = System.getProperty("weft.softOpenFiles", "");
    if (limit.isEmpty()) {
      return words;
    }
    String program = new String(words.getFirst(), ChildEnvironment.CHARSET);
    // An absent program is left to posix_spawn, which reports it to the caller.
    return ProgramSearch.find(program, environment.get("PATH").orElse(SYSTEM_PATH))
        .flatMap(_ -> ProgramSearch.find("prlimit", SYSTEM_PATH))
        .map(prlimit -> prefixed(words, prlimit.toString(), "--nofile=" + limit + ":", "--"))
        .orElse(words);
  }

  private static List<byte[]> prefixed(List<byte[]> words, String... prefix) {
    return Stream.concat(encode(List.of(prefix)).stream(), words.stream()).toList();
  }

  private static long array(NativeMemory memory, List<byte[]> strings) {
    long array = memory.allocate((strings.size() + 1) * Long.BYTES);
    for (int i = 0; i < strings.size(); i++) {
      NativeMemory.writeWord(array + (long) i * Long.BYTES, memory.copy(strings.get(i)));
    }
    return array;
  }

  /** These functions return an error number instead of setting {@code errno}. */
  private static void check(String name, long... arguments) throws IOException {
    int errno = SystemCalls.unchecked(name, arguments);
    if (errno != 0) {
      throw SystemCalls.failure(name, errno);
    }
  }
}
