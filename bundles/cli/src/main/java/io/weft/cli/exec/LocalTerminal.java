package io.weft.cli.exec;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The terminal on this process's standard input. Closing it restores its modes. */
final class LocalTerminal implements Closeable {
  /** A copy, since standard input is closed before this is. It lasts as long as the process. */
  private final int fd;

  private final TerminalModes original;

  /** Guarded by this. */
  private boolean restored;

  private LocalTerminal(int fd) throws IOException {
    this.fd = fd;
    original = TerminalModes.of(fd);
  }

  /** Returns null if standard input is no terminal. */
  static @Nullable LocalTerminal open() throws IOException {
    return SystemCalls.unchecked("isatty", 0) == 1
        ? new LocalTerminal(SystemCalls.call("dup", 0))
        : null;
  }

  TerminalModes modes() {
    return original;
  }

  WindowSize size() {
    try {
      return WindowSize.of(fd);
    } catch (IOException hungUp) {
      return WindowSize.DEFAULT;
    }
  }

  /** Passes every key on unchanged, until {@link #close} or the JVM's exit. */
  synchronized void makeRaw() throws IOException {
    Runtime.getRuntime().addShutdownHook(new Thread(this::close, "weft-exec-terminal"));
    original.raw().applyTo(fd);
  }

  @Override
  public synchronized void close() {
    if (!restored) {
      restored = true;
      try {
        original.applyTo(fd);
      } catch (IOException hungUp) {
        // There is no terminal left to restore.
      }
    }
  }
}
