package io.weft.cli.shell;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The POSIX calls that the commands need and the JDK lacks. Linking one is slow. */
public final class Posix {
  /** Whether this system has them. */
  public static final boolean AVAILABLE = File.separatorChar == '/';

  private static final int SIGHUP = 1;
  private static final int SIGINT = 2;
  private static final int SIGTERM = 15;
  private static final int PR_SET_CHILD_SUBREAPER = 36;
  private static final int GROUP_AND_OTHERS = 0b000_111_111;
  private static final MemorySegment SIG_DFL = MemorySegment.NULL;
  private static final MemorySegment SIG_IGN = MemorySegment.ofAddress(1);

  private final @Nullable MethodHandle signal =
      AVAILABLE ? link("signal", FunctionDescriptor.of(ADDRESS, JAVA_INT, ADDRESS)) : null;

  /** Makes signals end this process at once, with no shutdown hook, unless they are ignored. */
  public void restoreDefaultSignals() {
    if (signal != null) {
      for (int number : List.of(SIGINT, SIGTERM, SIGHUP)) {
        if (SIG_IGN.equals(call(signal, number, SIG_DFL))) {
          call(signal, number, SIG_IGN);
        }
      }
    }
  }

  /** Sets the umask to 077, so that new files and sockets are private. */
  public static void keepNewFilesPrivate() {
    if (AVAILABLE) {
      call(link("umask", FunctionDescriptor.of(JAVA_INT, JAVA_INT)), GROUP_AND_OTHERS);
    }
  }

  /** On Linux, keeps a child's children among this process's descendants when the child dies. */
  public static void adoptOrphans() {
    Linker linker = Linker.nativeLinker();
    FunctionDescriptor type = FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG);
    linker
        .defaultLookup()
        .find("prctl")
        .map(prctl -> linker.downcallHandle(prctl, type, Linker.Option.firstVariadicArg(1)))
        .ifPresent(prctl -> call(prctl, PR_SET_CHILD_SUBREAPER, 1L));
  }

  /** Tells whether standard input is a terminal. */
  public boolean inputIsTerminal() {
    return AVAILABLE
        && call(link("isatty", FunctionDescriptor.of(JAVA_INT, JAVA_INT)), 0).equals(1);
  }

  /** Replaces this process with a program, which then gets its signals and sets its status. */
  public static void exec(List<String> command, Map<String, String> addedVariables)
      throws IOException {
    MethodHandle setenv =
        link("setenv", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_INT));
    MethodHandle execv = link("execv", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS));
    try (Arena arena = Arena.ofConfined()) {
      for (Map.Entry<String, String> variable : addedVariables.entrySet()) {
        call(setenv, string(arena, variable.getKey()), string(arena, variable.getValue()), 1);
      }
      MemorySegment argv = arena.allocate(ADDRESS, command.size() + 1L);
      for (int i = 0; i < command.size(); i++) {
        argv.setAtIndex(ADDRESS, i, string(arena, command.get(i)));
      }
      call(execv, string(arena, command.getFirst()), argv);
    }
    throw new IOException("cannot run " + command.getFirst());
  }

  private static MemorySegment string(Arena arena, String text) {
    byte[] bytes = text.getBytes(Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8")));
    return arena.allocate(bytes.length + 1L).copyFrom(MemorySegment.ofArray(bytes));
  }

  private static MethodHandle link(String name, FunctionDescriptor descriptor) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), descriptor);
  }

  private static Object call(MethodHandle function, Object... arguments) {
    try {
      return function.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException("a call to the C library failed", e);
    }
  }
}
