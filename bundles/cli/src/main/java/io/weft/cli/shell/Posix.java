package io.weft.cli.shell;

import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.support.foreign.Function;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Linker;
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
  private static final long SIG_DFL = 0;
  private static final long SIG_IGN = 1;

  private final @Nullable Function signal = AVAILABLE ? Libc.function("signal") : null;

  /** Makes signals end this process at once, with no shutdown hook, unless they are ignored. */
  public void restoreDefaultSignals() {
    if (signal != null) {
      for (int number : List.of(SIGINT, SIGTERM, SIGHUP)) {
        if (signal.call(number, SIG_DFL) == SIG_IGN) {
          signal.call(number, SIG_IGN);
        }
      }
    }
  }

  /** Sets the umask to 077, so that new files and sockets are private. */
  public static void keepNewFilesPrivate() {
    if (AVAILABLE) {
      Libc.function("umask").call(GROUP_AND_OTHERS);
    }
  }

  /** On Linux, keeps a child's children among this process's descendants when the child dies. */
  public static void adoptOrphans() {
    Linker.nativeLinker()
        .defaultLookup()
        .find("prctl")
        .ifPresent(prctl -> new Function(prctl).call(PR_SET_CHILD_SUBREAPER, 1));
  }

  /** Tells whether standard input is a terminal. */
  public boolean inputIsTerminal() {
    return AVAILABLE && (int) Libc.function("isatty").call(0) == 1;
  }

  /** Replaces this process with a program, which then gets its signals and sets its status. */
  public static void exec(List<String> command, Map<String, String> addedVariables)
      throws IOException {
    Function setenv = Libc.function("setenv");
    try (NativeMemory memory = new NativeMemory()) {
      addedVariables.forEach(
          (name, value) -> setenv.call(string(memory, name), string(memory, value), 1));
      long argv = memory.allocate((command.size() + 1) * Long.BYTES);
      for (int i = 0; i < command.size(); i++) {
        NativeMemory.writeWord(argv + (long) i * Long.BYTES, string(memory, command.get(i)));
      }
      Libc.function("execv").call(string(memory, command.getFirst()), argv);
    }
    throw new IOException("cannot run " + command.getFirst());
  }

  private static long string(NativeMemory memory, String text) {
    byte[] bytes = text.getBytes(Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8")));
    return memory.copy(bytes);
  }
}
