package io.weft.it.mpi;

import io.weft.it.WeftProcess;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A real Slurm in a site of the lab. Its daemons end with the lab. */
public final class Slurm {
  private static final int CONTROLLER_PORT = 6817;
  private static final int NODE_PORT = 6818;

  private static final String MUNGE =
      """
      chmod a+rX "$1" "$1/slurm.conf"
      umask 077
      head -c 128 /dev/urandom >"$1/key"
      munged --force --key-file="$1/key" --socket="$1/munge" --pid-file="$1/munge.pid" \\
        --seed-file="$1/seed" --log-file="$1/munge.log"
      """;

  private final LabHost head;
  private final Path file;

  /** The first host runs the controller too. */
  public Slurm(List<LabHost> hosts) throws IOException {
    head = hosts.getFirst();
    Path folder = Files.createDirectory(head.temporaryFolder().resolve("slurm"));
    StringBuilder nodes = new StringBuilder();
    for (LabHost host : hosts) {
      nodes.append("NodeName=%s NodeAddr=%s CPUs=4\n".formatted(host.name(), host.address()));
      for (LabHost other : hosts) {
        host.addName(other.name(), other.address());
      }
    }
    file = Files.writeString(folder.resolve("slurm.conf"), nodes + configuration(folder, head));
    head.shell(MUNGE, folder.toString());
    start(head, CONTROLLER_PORT, "slurmctld");
    for (LabHost host : hosts) {
      start(host, NODE_PORT, "slurmd");
    }
    head.shell(
        "export SLURM_CONF=\"$1\"; until [ \"$(sinfo -h -t idle -o %D)\" = $2 ]; do sleep 0.1; done",
        file.toString(), Integer.toString(hosts.size()));
  }

  /** Returns the value for {@code SLURM_CONF}. */
  public Path configurationFile() {
    return file;
  }

  private static String configuration(Path folder, LabHost head) {
    return """
      ClusterName=lab
      SlurmctldHost=%2$s(%3$s)
      SlurmUser=root
      AuthType=auth/munge
      AuthInfo=socket=%1$s/munge
      StateSaveLocation=%1$s/state
      SlurmdSpoolDir=%1$s/spool-%%n
      SlurmctldPidFile=%1$s/controller.pid
      SlurmdPidFile=%1$s/%%n.pid
      ProctrackType=proctrack/linuxproc
      TaskPlugin=task/none
      MpiDefault=none
      MailProg=/bin/true
      MessageTimeout=60
      ReturnToService=2
      SelectType=select/cons_tres
      SlurmdParameters=config_overrides
      PartitionName=all Nodes=ALL Default=YES State=UP
      """
        .formatted(folder, head.name(), head.address());
  }

  private void start(LabHost host, int port, String daemon) throws IOException {
    LabProcess program = host.start(daemon, "-D", "-f", file.toString());
    try {
      host.awaitListening(port);
    } catch (IOException e) {
      throw new IOException(daemon + " did not start: " + program.log(), e);
    }
  }

  /** Starts {@code srun OPTIONS weft ARGS...}. */
  WeftProcess srun(String options, Map<String, String> variables, String... args)
      throws IOException {
    ProcessBuilder builder = WeftProcess.command(variables, args);
    builder.command().addAll(0, List.of(("srun " + options).split(" ", -1)));
    builder.environment().keySet().removeIf(name -> name.startsWith("SLURM_"));
    builder.environment().put("SLURM_CONF", file.toString());
    return new WeftProcess(head.command(builder));
  }
}
