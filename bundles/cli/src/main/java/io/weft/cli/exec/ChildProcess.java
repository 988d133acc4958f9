package io.weft.cli.exec;

import io.weft.cli.shell.PosixSignal;
import io.weft.cli.shell.UnixFlavor;
import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.ffi.NativeStruct;
import io.weft.internal.ffi.StructField;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A child process with what {@link Process} lacks: a process group or session of its own, arguments
 * as bytes, and any signal. It starts with no signal blocked and none of the JVM's descriptors. If
 * the JVM ends first, however it ends, the child is by default hung up and then killed. It is safe
 * for many threads.
 */
public final class ChildProcess {
  private static final int P_PID = 1;
  private static final int WEXITED = 4;
  private static final int WNOWAIT = UnixFlavor.constant(0x1000000, 0x20);
  private static final int CLD_EXITED = 1;
  private static final int SIGNALLED = 128;
  private static final NativeStruct SIGINFO = new NativeStruct("siginfo_t", 128);
  private static final StructField SI_CODE = SIGINFO.field("si_code", 8, 4);
  private static final StructField SI_STATUS =
      SIGINFO.field("si_status", UnixFlavor.constant(24, 20), 4);

  private static final Duration POLL_INTERVAL = Duration.ofMillis(10);
  private static final Duration KILL_TIMEOUT = Duration.ofSeconds(5);
  private static final ChildReaper REAPER = new ChildReaper();

  static {
    // If this process inherited SIGCHLD as ignored, the system would discard every exit status.
    SystemCalls.unchecked("signal", PosixSignal.CHLD.number(), 0);
  }

  /** Where a child runs. */
  public enum Group {
    /** In this process's group, with its terminal and the signals that it ignores. */
    SAME,
    /** In a new process group, with the signals that this process ignores. */
    NEW_GROUP,
    /** In a new session, with every signal at its default action. */
    NEW_SESSION
  }

  /** The program could not be started. */
  public static final class StartException extends IOException {
    private static final long serialVersionUID = 1;

    private final int errno;

    StartException(String program, int errno) {
      super("cannot run " + program + ": " + Libc.describe(errno));
      this.errno = errno;
    }

    /** Returns what a shell would: 127 if there is no such program, or else 126. */
    public int status() {
      return errno == Spawner.ENOENT ? 127 : 126;
    }
  }

  /** Describes a child. By default it shares this process's streams, folder and group. */
  public static final class Builder {
    private final Spawner spawner;
    private @Nullable ChildEnvironment environment;

    private Builder(List<byte[]> words) {
      spawner = new Spawner(words);
    }

    /** Replaces {@link ChildEnvironment#inherited}. */
    public Builder environment(ChildEnvironment variables) {
      environment = variables;
      return this;
    }

    /** Sets its working folder. */
    public Builder folder(Path folder) {
      spawner.folder = folder;
      return this;
    }

    /** Sets its process group and session. */
    public Builder group(Group group) {
      spawner.group = group;
      return this;
    }

    /** Passes on these descriptors, which this process has itself inherited. */
    public Builder keep(List<Integer> descriptors) {
      spawner.kept = List.copyOf(descriptors);
      return this;
    }

    /** Lets it go on if the JVM ends first. */
    public Builder outlivesParent() {
      spawner.outlivesParent = true;
      return this;
    }

    /**
     * Starts it.
     *
     * @throws StartException if the program is absent or cannot be run
     */
    public ChildProcess start() throws IOException {
      spawner.environment = environment != null ? environment : ChildEnvironment.inherited();
      return ChildProcess.start(spawner, /* retained= */ false);
    }
  }

  private final int pid;
  private final Group group;
  private final CompletableFuture<Integer> status = new CompletableFuture<>();

  // Guarded by this.
  private boolean retained;
  private boolean exited;
  private boolean reaped;

  private ChildProcess(int pid, Group group, boolean retained) {
    this.pid = pid;
    this.group = group;
    this.retained = retained;
  }

  /** Describes a program, which is looked for on this process's {@code PATH}, and its arguments. */
  public static Builder command(List<String> words) {
    return new Builder(Spawner.encode(words));
  }

  /** As {@link #command}, for words that need not be text. */
  public static Builder commandBytes(List<byte[]> words) {
    return new Builder(words);
  }

  /**
   * Starts a child.
   *
   * @param retained whether it stays a zombie until {@link #release}, so that the number of its
   *     group cannot be reused and may be signalled at any later time
   */
  static ChildProcess start(Spawner spawner, boolean retained) throws IOException {
    ChildProcess child = new ChildProcess(spawner.spawn(), spawner.group, retained);
    if (!spawner.outlivesParent) {
      REAPER.add(child.target());
    }
    Threads.startDaemon("weft-child-wait", child::awaitExit);
    return child;
  }

  /** Returns its process ID. */
  public long pid() {
    return pid;
  }

  /** Completes with its exit code, or 128 plus the number of the signal that ended it. */
  public CompletableFuture<Integer> status() {
    return status;
  }

  /** Signals its process group if it has its own, and else the process if it still runs. */
  public void signal(PosixSignal signal) {
    var _ = kill(signal.number());
  }

  /**
   * Signals it, its group, its session and its descendants. Once they have ended, or after {@code
   * grace}, it kills what is left and returns.
   */
  public void terminate(PosixSignal first, Duration grace) {
    terminateAll(List.of(this), first, grace);
  }

  static void terminateAll(List<ChildProcess> children, PosixSignal first, Duration grace) {
    Set<ProcessHandle> others = new HashSet<>();
    for (ChildProcess child : children) {
      others.addAll(child.signalAll(first, /* detached= */ true));
      child.release();
    }
    if (!awaitEnd(children, others, grace)) {
      // Parents go first, or a script would go on to its next command.
      children.forEach(child -> child.signalAll(PosixSignal.KILL, /* detached= */ true));
      others.forEach(ProcessHandle::destroyForcibly);
      Deadline deadline = Deadline.after(KILL_TIMEOUT);
      while (!children.stream().allMatch(child -> child.status.isDone()) && pause(deadline)) {}
    }
  }

  /** Sends SIGHUP to its whole session. What has left the session, or ignores it, goes on. */
  void hangUp() {
    signalAll(PosixSignal.HUP, /* detached= */ false);
  }

  /** Lets a retained child be reaped, now or when it exits. */
  synchronized void release() {
    retained = false;
    reapIfDue();
  }

  private static boolean awaitEnd(
      List<ChildProcess> children, Set<ProcessHandle> others, Duration grace) {
    Deadline deadline = Deadline.after(grace);
    while (children.stream().anyMatch(child -> !child.status.isDone() || child.kill(0))
        || others.stream().anyMatch(ProcessHandle::isAlive)) {
      if (!pause(deadline)) {
        return false;
      }
    }
    return true;
  }

  /** Returns false at the deadline or an interrupt. */
  private static boolean pause(Deadline deadline) {
    LockSupport.parkNanos(POLL_INTERVAL.toNanos());
    return !deadline.expired() && !Thread.currentThread().isInterrupted();
  }

  /**
   * Signals it and its relatives, and continues them in case they are stopped.
   *
   * @return the relatives
   */
  private List<ProcessHandle> signalAll(PosixSignal signal, boolean detached) {
    List<ProcessHandle> relatives = relativesOutsideGroup(detached);
    for (PosixSignal next : List.of(signal, PosixSignal.CONT)) {
      signal(next);
      relatives.forEach(other -> SystemCalls.unchecked("kill", other.pid(), next.number()));
    }
    return relatives;
  }

  /** Returns the rest of its session and, if {@code detached}, its other descendants. */
  private List<ProcessHandle> relativesOutsideGroup(boolean detached) {
    Set<ProcessHandle> found = new HashSet<>();
    try {
      if (group == Group.NEW_SESSION) {
        ProcessHandle.allProcesses()
            .filter(other -> SystemCalls.unchecked("getsid", other.pid()) == pid)
            .forEach(found::add);
      }
      if (detached && !status.isDone()) {
        ProcessHandle.of(pid).ifPresent(self -> self.descendants().forEach(found::add));
      }
    } catch (RuntimeException noProcessList) {
      // Without /proc, only the group can be reached.
    }
    found.removeIf(
        other -> group != Group.SAME && SystemCalls.unchecked("getpgid", other.pid()) == pid);
    return List.copyOf(found);
  }

  /** Returns what {@code kill} takes. */
  private int target() {
    return group == Group.SAME ? pid : -pid;
  }

  /** Returns whether there was a process to signal. */
  private synchronized boolean kill(int signal) {
    return !(reaped && group == Group.SAME) && SystemCalls.unchecked("kill", target(), signal) == 0;
  }

  private void awaitExit() {
    try (NativeMemory memory = new NativeMemory()) {
      long info = memory.allocate(SIGINFO);
      try {
        SystemCalls.call("waitid", P_PID, pid, info, WEXITED | WNOWAIT);
      } finally {
        synchronized (this) {
          exited = true;
          reapIfDue();
        }
      }
      status.complete(
          (int) SI_STATUS.get(info) + (SI_CODE.get(info) == CLD_EXITED ? 0 : SIGNALLED));
    } catch (IOException e) {
      status.completeExceptionally(e);
    }
  }

  private void reapIfDue() {
    if (exited && !retained && !reaped) {
      reaped = true;
      REAPER.remove(target());
      SystemCalls.unchecked("waitpid", pid, 0, 0);
    }
  }
}
