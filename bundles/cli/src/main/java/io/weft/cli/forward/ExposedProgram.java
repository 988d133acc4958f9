package io.weft.cli.forward;

import io.weft.cli.exec.ChildEnvironment;
import io.weft.cli.exec.ChildProcess;
import io.weft.cli.exec.RunReaper;
import io.weft.cli.exec.SignalForwarder;
import io.weft.cli.shell.PosixSignal;
import io.weft.internal.files.TemporaryFolder;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.limit.Backoff;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The program of {@code weft expose SERVICE -- PROGRAM}, which listens at a private address. It
 * gets this process's streams, terminal and signals.
 */
public final class ExposedProgram implements Closeable {
  /** Marks the program's processes, so that those that detach are found too. */
  private static final String VARIABLE = "WEFT_EXPOSE";

  private static final Duration LONGEST_PAUSE = Duration.ofMillis(200);
  private static final Duration QUIET_TIME = Duration.ofSeconds(15);
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final CleanupStack cleanup;
  private final ProgramAddress address;
  private final ChildProcess process;
  private final ProgramProcesses processes;
  private final Consumer<String> log;

  private ExposedProgram(ProgramCommand command, CleanupStack cleanup, Consumer<String> log)
      throws IOException {
    this.cleanup = cleanup;
    this.log = log;
    Path folder = newFolder();
    RunReaper reaper = cleanup.own(new RunReaper(VARIABLE, folder, /* endProcesses= */ true));
    this.address = command.usesPort() ? new ProgramPort(log) : new ProgramSocket(folder);
    this.process =
        cleanup
            .own(new SignalForwarder())
            .start(
                ChildProcess.commandBytes(command.filledWith(address.argument()))
                    .environment(ChildEnvironment.inherited().with(VARIABLE, folder.toString())));
    this.processes = new ProgramProcesses(process.pid(), VARIABLE + "=" + folder);
    reaper.watch(process.pid());
    cleanup.add(
        () -> {
          process.terminate(PosixSignal.TERM, GRACE);
          reaper.unwatch();
        });
  }

  private static Path newFolder() throws IOException {
    Path base = TemporaryFolder.path();
    try {
      return Files.createTempDirectory(base, "weft-expose-");
    } catch (IOException e) {
      throw new IOException("cannot make a folder in " + base + ": " + TemporaryFolder.ADVICE, e);
    }
  }

  /**
   * Chooses the address, and starts the program.
   *
   * @param log gets warnings
   * @throws ChildProcess.StartException if the program is absent or cannot be run
   */
  public static ExposedProgram start(ProgramCommand command, Consumer<String> log)
      throws IOException {
    CleanupStack cleanup = new CleanupStack();
    try {
      return new ExposedProgram(command, cleanup, log);
    } catch (IOException | RuntimeException e) {
      cleanup.close();
      throw e;
    }
  }

  /** Waits until the program listens, and returns false if it ends first. */
  public boolean awaitListening() throws IOException {
    Backoff backoff = new Backoff(LONGEST_PAUSE);
    Deadline quiet = Deadline.after(QUIET_TIME);
    while (!status().isDone()) {
      if (address.isListening(processes)) {
        return true;
      }
      if (quiet.expired()) {
        quiet = Deadline.NONE;
        log.accept("still waiting for the program to listen on " + address);
      }
      backoff.pause(Deadline.NONE);
    }
    return false;
  }

  public Backend backend() {
    return address;
  }

  /** Completes with the program's exit code, or 128 plus the number of the signal that ended it. */
  public CompletableFuture<Integer> status() {
    return process.status();
  }

  /** Ends the program and all that it has started, and deletes its socket. */
  @Override
  public void close() {
    cleanup.close();
  }
}
