package io.weft.cli.jvm;

import io.weft.cli.shell.Posix;
import io.weft.cli.shell.Terminal;
import io.weft.internal.lifecycle.ExitTasks;
import io.weft.internal.ssh.SshLogin;
import io.weft.internal.text.Text;
import io.weft.mpi.job.JobFailure;
import io.weft.mpi.job.JobPart;
import io.weft.mpi.job.ProcessExit;
import io.weft.mpi.job.RankRange;
import io.weft.spi.Deadline;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Starts the local ranks of an MPI job, and stops them all if the job fails. */
public final class RankLauncher {
  /** How long a rank gets for its shutdown hooks, and later for the rest of its output. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final JobPart part;
  private final RankRange localRanks;
  private final List<String> command;
  private final List<Process> processes = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Optional<JobFailure>> end = new CompletableFuture<>();
  private final RankOutput output;

  /** The first non-zero exit. It counts even if the job's other parts have already ended. */
  private final AtomicReference<@Nullable JobFailure> badExit = new AtomicReference<>();

  /** Prepares to run {@code command} once for each rank of the range. */
  public RankLauncher(JobPart part, RankRange localRanks, List<String> command) {
    this.part = part;
    this.localRanks = localRanks;
    this.command = command;
    this.output =
        new RankOutput(
            new FileOutputStream(FileDescriptor.out),
            new FileOutputStream(FileDescriptor.err),
            e ->
                fail(
                    new JobFailure(
                        1, "cannot write the output of " + localRanks + ": " + Text.reason(e))));
  }

  /** Returns once every process has ended, with the failure if there was one. */
  public Optional<JobFailure> run() throws IOException, InterruptedException {
    var _ = part.outcome().thenAccept(outcome -> outcome.ifPresent(this::fail));
    // After a late failure the other ranks may be printing the job's results.
    var _ =
        part.result()
            .thenAccept(
                result ->
                    result.ifPresent(
                        _ -> end.completeOnTimeout(result, GRACE.toNanos(), TimeUnit.NANOSECONDS)));
    Runtime.getRuntime().addShutdownHook(new Thread(this::interrupt, "weft-mpirun-exit"));
    Posix.adoptOrphans();
    try (RankReaper reaper = new RankReaper()) {
      List<CompletableFuture<?>> awaited = new ArrayList<>(List.of(part.outcome()));
      for (int rank = localRanks.first(); localRanks.has(rank) && !end.isDone(); rank++) {
        awaited.add(start(rank, reaper));
      }
      var _ =
          CompletableFuture.allOf(awaited.toArray(CompletableFuture[]::new))
              .thenRunAsync(
                  this::finish, Thread.ofPlatform().daemon().name("weft-mpirun-end")::start);
      Optional<JobFailure> failure = end.join();
      if (failure.isEmpty()) {
        part.sendOutcome();
        return failure;
      }
      Thread notifier = Thread.ofPlatform().name("weft-mpirun-tell").start(part::sendOutcome);
      stopRanks();
      output.finish(Deadline.after(GRACE));
      if (!ExitTasks.hasBegun()) {
        output.endErrorLine();
        Terminal.error(failure.get().message());
      }
      notifier.join();
      killDescendants();
      return failure;
    }
  }

  private CompletableFuture<?> start(int rank, RankReaper reaper) {
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().clear();
    builder.environment().putAll(part.variables(rank));
    if (rank == 0) {
      builder.redirectInput(ProcessBuilder.Redirect.INHERIT);
    }
    try {
      Process process = builder.start();
      processes.add(process);
      reaper.watch(processes);
      output.forward(process.getInputStream(), process.getErrorStream());
      process.getOutputStream().close();
      return process
          .onExit()
          .thenRun(
              () -> {
                reaper.watch(processes);
                exited(rank, process.exitValue());
              });
    } catch (IOException e) {
      fail(new JobFailure(1, "rank " + rank + " could not start: " + Text.reason(e)));
      return end;
    }
  }

  /** Runs once the ranks have exited, and waits until those of the other parts have too. */
  private void finish() {
    Optional<JobFailure> failure = part.outcome().join();
    if (failure.isEmpty()) {
      output.finish(Deadline.NONE);
      part.finish();
      failure = part.result().join();
    }
    end.complete(failure.or(() -> Optional.ofNullable(badExit.get())));
  }

  private void exited(int rank, int status) {
    if (status != 0) {
      badExit.compareAndSet(null, JobPart.describeExit(rank, status));
    }
    part.exited(rank, status);
    if (status != 0 && part.result().isDone()) {
      end.completeOnTimeout(
          Optional.ofNullable(badExit.get()), GRACE.toNanos(), TimeUnit.NANOSECONDS);
    }
  }

  private void fail(JobFailure failure) {
    part.fail(failure);
    end.complete(Optional.of(failure));
  }

  /** Runs when a signal ends this process. */
  private void interrupt() {
    if (!end.isDone()) {
      fail(new JobFailure(1, "the weft mpirun of " + localRanks + " was stopped"));
      stopRanks();
      killDescendants();
      output.finish(Deadline.after(GRACE));
      ProcessExit.haltAfterHooks(1);
    }
  }

  private void stopRanks() {
    // Through the handles, since Process.destroy would close the pipes with output still in them.
    processes.forEach(process -> process.toHandle().destroy());
    awaitRanks();
    processes.forEach(process -> process.toHandle().destroyForcibly());
    awaitRanks();
  }

  private void awaitRanks() {
    CompletableFuture.allOf(
            processes.stream().map(Process::onExit).toArray(CompletableFuture[]::new))
        .completeOnTimeout(null, GRACE.toNanos(), TimeUnit.NANOSECONDS)
        .join();
  }

  /** Spares an SSH login that a rank has opened, since other processes may share it. */
  private static void killDescendants() {
    ProcessHandle.current()
        .descendants()
        .filter(process -> !SshLogin.includes(process))
        .forEach(ProcessHandle::destroyForcibly);
  }
}
