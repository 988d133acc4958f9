package io.weft.cli.job;

import io.weft.Access;
import io.weft.Connection;
import io.weft.Member;
import io.weft.Node;
import io.weft.NodeName;
import io.weft.cli.exec.ExecServer;
import io.weft.cli.shell.PosixSignal;
import io.weft.cli.shell.Terminal;
import io.weft.internal.audit.AuditLog;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.mpi.job.CoordinatorConnection;
import io.weft.mpi.job.JobAccess;
import io.weft.mpi.job.NodeSearch;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A part that offers its host to a job's launcher, and ends with the job. */
public final class ServingPart {
  private static final Duration WELCOME_TIMEOUT = Duration.ofMinutes(1);

  /** How often the search stops to print what stands in its way. */
  private static final Duration REPORT_INTERVAL = Duration.ofSeconds(1);

  private interface Step {
    void run() throws IOException;
  }

  private final JobSpec job;
  private final Node node;
  private final HostShare share;
  private final Optional<AuditLog> audit;
  private final CleanupStack exec = new CleanupStack();
  private final Set<String> reported = new HashSet<>();

  /** Prepares it. The audit log gets the launcher's commands. */
  public ServingPart(JobSpec job, LocalRun run, Optional<AuditLog> audit) {
    this.job = job;
    this.node = run.node();
    this.share = new HostShare(job, run);
    this.audit = audit;
  }

  /** Serves until the job ends, and returns the job's status. */
  public int run() throws IOException {
    Terminal.error(
        "%s offers %s slots to job %s, whose launcher may run commands here as %s"
            .formatted(node.name(), job.slots(), job.name(), System.getProperty("user.name")));
    // A batch system sends these to every task, to have the programs write a checkpoint.
    try (exec;
        Closeable _ = PosixSignal.USR1.handle(() -> {});
        Closeable _ = PosixSignal.USR2.handle(() -> {})) {
      PartMessage.End end = join(Deadline.after(job.timeout()));
      if (end.status() != 0) {
        HostShare.reportFailure(end.reason());
        share.endProcesses();
      }
      return end.status();
    }
  }

  private PartMessage.End join(Deadline deadline) throws IOException {
    NodeSearch search = job.searchLaunchers(node, this::mayLaunch);
    do {
      Optional<Connection> found = search.find(deadline.atMost(REPORT_INTERVAL));
      search.lastError().ifPresent(e -> report(Text.reason(e)));
      if (found.isEmpty()) {
        continue;
      }
      CoordinatorConnection<PartMessage> launcher =
          new CoordinatorConnection<>(found.get(), PartMessage.CODEC);
      try {
        PartMessage answer;
        try {
          launcher.send(share.describe());
          answer = launcher.read(WELCOME_TIMEOUT);
        } catch (IOException e) {
          // That launcher is ending, or has found that it is the second of its name.
          report(found.get().peer() + " did not answer: " + Text.reason(e));
          Threads.sleep(deadline.atMost(REPORT_INTERVAL));
          continue;
        }
        return switch (answer) {
          case PartMessage.End refusal -> refusal;
          case PartMessage.Welcome welcome ->
              serve(launcher, welcome, found.get().peerOwner(), deadline);
          default -> throw new ProtocolException("expected a welcome from " + launcher.peer());
        };
      } finally {
        // The launcher waits for an acknowledgement of its last message.
        var _ = launcher.close();
      }
    } while (!deadline.expired());
    throw new IOException(
        "no launcher of job %s came within %s s: start one with --hosts, or give a longer --wait"
            .formatted(job.name(), job.timeout().toSeconds()));
  }

  private boolean mayLaunch(Member member) {
    boolean admitted = job.access().owners().admits(node.owner(), member.owner());
    if (!admitted) {
      report(
          "%s launches a job of that name for another owner; to join it, give %s %s"
              .formatted(member.name(), JobAccess.OPTION, Text.shellWord(member.owner())));
    }
    return admitted;
  }

  private void report(String obstacle) {
    if (reported.size() < JobHost.MAX_HOSTS && reported.add(obstacle)) {
      Terminal.error(obstacle);
    }
  }

  private PartMessage.End serve(
      CoordinatorConnection<PartMessage> launcher,
      PartMessage.Welcome welcome,
      String owner,
      Deadline deadline)
      throws IOException {
    Terminal.error(
        "joined job %s of %s, of owner %s%s"
            .formatted(
                job.name(),
                welcome.launcher(),
                owner,
                welcome.idle() ? "; another part offers this host, so this one only waits" : ""));
    CompletableFuture.delayedExecutor(deadline.remainingNanos(), TimeUnit.NANOSECONDS)
        .execute(() -> launcher.send(new PartMessage.TimedOut(job.timeout())));
    List<JobHost> hosts = new ArrayList<>();
    try {
      while (true) {
        switch (launcher.read(Duration.ZERO)) {
          case PartMessage.End end -> {
            return end;
          }
          case PartMessage.MakeFolder request -> reply(launcher, () -> share.makeFolder(request));
          case PartMessage.AddHost(JobHost host) when hosts.size() < JobHost.MAX_HOSTS ->
              hosts.add(host);
          case PartMessage.StartNetwork _ ->
              reply(launcher, () -> share.startNetwork(hosts).join());
          case PartMessage.StartExec(boolean oneLan) ->
              reply(launcher, () -> startExec(welcome.launcher(), oneLan));
          // A failure elsewhere must end this part while it waits for delivery.
          case PartMessage.Stop _ ->
              Threads.startDaemon("weft-job-stop", () -> reply(launcher, this::stop));
          case PartMessage other ->
              throw new ProtocolException("it sent " + other.getClass().getSimpleName());
        }
      }
    } catch (IOException e) {
      return new PartMessage.End(
          1,
          "the launcher %s left job %s: %s"
              .formatted(welcome.launcher(), job.name(), Text.reason(e)));
    }
  }

  private static void reply(CoordinatorConnection<PartMessage> launcher, Step step) {
    String problem = "";
    try {
      step.run();
    } catch (IOException | RuntimeException e) {
      problem = Terminal.explain(e);
    }
    launcher.send(new PartMessage.Reply(problem));
  }

  private void startExec(NodeName launcher, boolean oneLan) throws IOException {
    exec.add(
        ExecServer.start(
            node,
            new Access.Exec(job.access().owners(), Optional.of(launcher.toString())),
            share.environment(oneLan),
            Optional.of(Path.of("").toAbsolutePath()),
            audit));
  }

  private void stop() throws IOException {
    exec.close();
    share.endProcesses();
    share.drain();
  }
}
