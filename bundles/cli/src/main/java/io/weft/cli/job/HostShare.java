package io.weft.cli.job;

import io.weft.cli.exec.ChildEnvironment;
import io.weft.cli.exec.RunReaper;
import io.weft.cli.shell.Terminal;
import io.weft.cli.vnet.RunFolder;
import io.weft.cli.vnet.VirtualNetwork;
import io.weft.internal.lifecycle.ExitTasks;
import io.weft.internal.net.LocalHostName;
import io.weft.mpi.job.JobAccess;
import io.weft.mpi.job.LauncherTask;
import io.weft.spi.Secrets;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The steps that every part of a job takes on its own host, in this order. */
final class HostShare {
  private static final int HOST_ID_BYTES = 16;

  private final JobSpec job;
  private final LocalRun run;
  private LocalRun.@Nullable Folder folder;
  private @Nullable VirtualNetwork network;
  private List<JobHost> hosts = List.of();

  HostShare(JobSpec job, LocalRun run) {
    this.job = job;
    this.run = run;
  }

  PartMessage.Hello describe() throws IOException {
    String identity =
        Files.readString(Path.of("/proc/sys/kernel/random/boot_id"))
            + Files.readSymbolicLink(Path.of("/proc/self/ns/net"));
    return new PartMessage.Hello(
        JobAccess.hash(job.name() + " " + identity, HOST_ID_BYTES),
        LocalHostName.name(System.getenv()),
        job.slots(),
        RunFolder.bases().stream().map(Path::toString).toList());
  }

  /** Makes the job's folder, in place of any earlier one. A peer cannot name any other path. */
  void makeFolder(PartMessage.MakeFolder request) throws IOException {
    if (folder != null) {
      folder.close();
      folder = null;
    }
    for (Path base : RunFolder.bases()) {
      if (base.toString().equals(request.base())) {
        folder = run.createJobFolder(base, request.name());
        return;
      }
    }
    throw new ProtocolException("this host keeps no run folders in " + request.base());
  }

  /** Completes when the paths are known, and tells whether all other hosts are on this LAN. */
  CompletableFuture<Boolean> startNetwork(List<JobHost> jobHosts) throws IOException {
    hosts = List.copyOf(jobHosts);
    VirtualNetwork started = run.startNetwork(folder());
    network = started;
    return started.setParts(
        hosts.stream()
            .map(host -> new VirtualNetwork.Part(host.node().toString(), host.owner()))
            .toList());
  }

  /** Returns the environment of the job's programs. */
  ChildEnvironment environment(boolean oneLan) throws IOException {
    Map<String, String> user = run.invocation().variables();
    Path path = folder().files().path();
    ChildEnvironment environment =
        run.environment(folder())
            .with(MpiVariables.prepare(path, hosts, oneLan, run.invocation().command(), user));
    List<String> others = job.access().owners().others();
    if (!others.isEmpty()) {
      environment = environment.with(JobAccess.VARIABLE, String.join(";", others));
      // MPICH copies the launcher's environment to every host.
      if (Secrets.holdsTicket(user.getOrDefault("WEFT_TICKET", ""))) {
        environment = environment.without("WEFT_TICKET");
      }
    }
    if (LauncherTask.of(user).isPresent()) {
      // With these, MPI would take the parts that srun started for its ranks.
      environment =
          environment.without(
              user.keySet().stream()
                  .filter(name -> name.matches("PMIX?_(?!MCA_).*"))
                  .toArray(String[]::new));
    }
    return environment;
  }

  /** Prints why the job failed, unless a signal is ending this part and has closed its node. */
  static void reportFailure(String reason) {
    if (!ExitTasks.hasBegun()) {
      Terminal.error(reason);
    }
  }

  RunReaper reaper() throws ProtocolException {
    return folder().reaper();
  }

  /** Ends the job's processes on this host. */
  void endProcesses() {
    if (folder != null) {
      folder.reaper().close();
    }
  }

  /** Waits until what they sent is delivered. */
  void drain() throws IOException {
    if (network != null) {
      network.drain();
    }
  }

  private LocalRun.Folder folder() throws ProtocolException {
    if (folder == null) {
      throw new ProtocolException("the launcher has named no folder");
    }
    return folder;
  }
}
