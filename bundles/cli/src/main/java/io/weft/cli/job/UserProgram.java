package io.weft.cli.job;

import io.weft.cli.exec.ChildEnvironment;
import io.weft.cli.exec.ChildProcess;
import io.weft.cli.exec.RunReaper;
import io.weft.cli.exec.SignalForwarder;
import io.weft.cli.shell.PosixSignal;
import io.weft.cli.shell.ProgramSearch;
import io.weft.cli.shell.Terminal;
import io.weft.cli.vnet.PreloadCheck;
import io.weft.internal.text.Text;
import io.weft.mpi.job.JobFailure;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The program of {@code weft run}, which gets this process's streams, terminal and signals. */
public final class UserProgram {
  /** Between SIGTERM and SIGKILL, when the job has failed. */
  private static final Duration GRACE = Duration.ofSeconds(1);

  private final String name;
  private final List<byte[]> words;
  private final Invocation invocation;

  /**
   * Describes it.
   *
   * @param words its name and arguments
   */
  public UserProgram(String name, List<byte[]> words, Invocation invocation) {
    this.name = name;
    this.words = List.copyOf(words);
    this.invocation = invocation;
  }

  String name() {
    return name;
  }

  private Optional<Path> file() {
    return ProgramSearch.find(name, invocation.variables().getOrDefault("PATH", ""));
  }

  /** Warns of a typing mistake before a wait for other hosts, which may take hours. */
  void warnIfAbsent() {
    if (file().isEmpty()) {
      Terminal.error("cannot find the program " + name + ", so the job will fail when it starts");
    }
  }

  /**
   * Runs it until it ends or its job fails.
   *
   * @return its status as a shell would give it
   */
  int run(ChildEnvironment environment, RunReaper reaper, CompletableFuture<JobFailure> failure)
      throws IOException {
    file().flatMap(PreloadCheck::warning).ifPresent(Terminal::error);
    try (SignalForwarder signals = new SignalForwarder()) {
      ChildProcess process =
          signals.start(
              ChildProcess.commandBytes(words)
                  .environment(environment)
                  .keep(invocation.descriptors())
                  .outlivesParent());
      reaper.watch(process.pid());
      CompletableFuture.anyOf(process.status(), failure).join();
      if (!process.status().isDone()) {
        process.terminate(PosixSignal.TERM, GRACE);
      }
      reaper.unwatch();
      return failure.isDone() ? failure.join().status() : process.status().join();
    } catch (ChildProcess.StartException e) {
      Terminal.error(Text.reason(e));
      return e.status();
    }
  }
}
