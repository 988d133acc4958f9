package io.weft.cli.job;

import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeName;
import io.weft.cli.exec.ChildEnvironment;
import io.weft.cli.shell.Terminal;
import io.weft.cli.vnet.RunFolder;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.mpi.job.JobFailure;
import io.weft.mpi.job.NodeSearch;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The part of a job that waits for the other hosts, runs the program, and ends the job. */
public final class JobLauncher {
  private final JobSpec job;
  private final int size;
  private final LocalRun run;
  private final HostShare share;
  private final JobRoster roster;

  /** Prepares a job of {@code size} hosts, this one included. */
  public JobLauncher(JobSpec job, int size, LocalRun run) throws IOException {
    this.job = job;
    this.size = size;
    this.run = run;
    this.share = new HostShare(job, run);
    JobHost host = new JobHost(NodeName.parse(run.node().name()), run.node().owner(), job.slots());
    this.roster = new JobRoster(job.name(), size, new JobRoster.Entry(host, share.describe()));
  }

  /**
   * Runs the job, and returns the status with which all of its parts exit.
   *
   * @param tagged the node on which the others find this part: see {@link JobSpec#newLauncherTag}
   */
  public int run(Node tagged, UserProgram program) throws IOException {
    try (Listener listener = job.access().listen(tagged, job.service())) {
      refuseSecondLauncher(tagged);
      program.warnIfAbsent();
      Terminal.error(
          "job %s waits for %s hosts, at %s".formatted(job.name(), size, run.node().name()));
      roster.accept(listener);
      PartMessage.End end = runProgram(program);
      roster.end(end).join();
      return end.status();
    }
  }

  /** Each launcher listens before it looks, so at least one of two finds the other. */
  private void refuseSecondLauncher(Node tagged) throws IOException {
    NodeSearch search =
        job.searchLaunchers(
            tagged,
            member ->
                !member.name().equals(tagged.name())
                    && job.access().owners().admits(tagged.owner(), member.owner()));
    Optional<Connection> other = search.find(Deadline.after(Duration.ZERO));
    search
        .lastError()
        .ifPresent(
            e ->
                Terminal.error(
                    "job %s may have another launcher: %s".formatted(job.name(), Text.reason(e))));
    if (other.isPresent()) {
      other.get().abort();
      throw new ConfigException(
          "job %s already has a launcher, %s: give this job another name, or use --serve to join it"
              .formatted(job.name(), other.get().peer()));
    }
  }

  private PartMessage.End runProgram(UserProgram program) {
    CompletableFuture<JobFailure> failure = roster.failure();
    try {
      CompletableFuture.delayedExecutor(job.timeout().toMillis(), TimeUnit.MILLISECONDS)
          .execute(() -> roster.timeOut(job.timeout()));
      await(roster.complete());
      ChildEnvironment environment = setUp();
      int status = program.run(environment, share.reaper(), failure);
      List<String> losses = stop();
      losses.forEach(Terminal::error);
      if (status != 0) {
        return new PartMessage.End(status, program.name() + " exited with status " + status);
      }
      return new PartMessage.End(losses.isEmpty() ? 0 : 1, String.join("\n", losses));
    } catch (IOException e) {
      failure.complete(new JobFailure(1, Terminal.explain(e)));
      HostShare.reportFailure(failure.join().message());
      share.endProcesses();
      return new PartMessage.End(failure.join().status(), failure.join().message());
    }
  }

  /** Prepares every host, and returns the program's environment. */
  private ChildEnvironment setUp() throws IOException {
    List<JobRoster.Entry> entries = roster.entries();
    makeFolders(entries);

    List<JobHost> hosts = entries.stream().map(JobRoster.Entry::host).toList();
    List<PartMessage> messages = new ArrayList<>();
    hosts.forEach(host -> messages.add(new PartMessage.AddHost(host)));
    messages.add(new PartMessage.StartNetwork());
    CompletableFuture<List<String>> started = roster.ask(messages);
    boolean oneLan = await(share.startNetwork(hosts));
    require(started);

    require(roster.ask(List.of(new PartMessage.StartExec(oneLan))));
    return share.environment(oneLan);
  }

  /** Hosts may share a base folder, and then only one of them can make the job's folder in it. */
  private void makeFolders(List<JobRoster.Entry> entries) throws IOException {
    List<String> problems = new ArrayList<>();
    for (Path base : RunFolder.bases()) {
      List<JobRoster.Entry> lacking =
          entries.stream().filter(e -> !e.hello().bases().contains(base.toString())).toList();
      if (!lacking.isEmpty()) {
        problems.add(lacking.getFirst() + " cannot use " + base);
        continue;
      }
      PartMessage.MakeFolder request =
          new PartMessage.MakeFolder(base.toString(), RunFolder.randomName());
      try {
        share.makeFolder(request);
      } catch (IOException e) {
        problems.add(Terminal.explain(e));
        continue;
      }
      List<String> refusals = await(roster.ask(List.of(request)));
      if (refusals.isEmpty()) {
        return;
      }
      problems.add(refusals.getFirst());
    }
    throw new IOException(
        "the hosts need a host-local folder with one path; set TMPDIR to one on all of them\n  "
            + String.join("\n  ", problems));
  }

  /** Ends the processes on all hosts, and returns what could not be delivered. */
  private List<String> stop() throws IOException {
    checkNotFailed();
    CompletableFuture<List<String>> others = roster.ask(List.of(new PartMessage.Stop()));
    CompletableFuture<List<String>> own = new CompletableFuture<>();
    Threads.startDaemon(
        "weft-job-stop",
        () -> {
          try {
            share.endProcesses();
            share.drain();
            own.complete(List.of());
          } catch (IOException | RuntimeException e) {
            own.complete(List.of(Text.reason(e)));
          }
        });
    List<String> losses = new ArrayList<>(await(own));
    losses.addAll(await(others));
    return losses;
  }

  private void require(CompletableFuture<List<String>> request) throws IOException {
    List<String> problems = await(request);
    if (!problems.isEmpty()) {
      throw new IOException(String.join("\n", problems));
    }
  }

  /** Waits for a step, unless the job fails first. */
  private <T> T await(CompletableFuture<T> step) throws IOException {
    CompletableFuture.anyOf(step, roster.failure()).join();
    checkNotFailed();
    return step.join();
  }

  private void checkNotFailed() throws IOException {
    if (roster.failure().isDone()) {
      throw new IOException(roster.failure().join().message());
    }
  }
}
