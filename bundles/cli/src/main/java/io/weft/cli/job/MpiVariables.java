package io.weft.cli.job;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.weft.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The variables that give Open MPI 4 and 5 and MPICH a job's hosts and launcher. They are defaults:
 * what the user has set, in a variable or in a personal parameter file, is left alone.
 */
final class MpiVariables {
  static final String HOSTFILE = "WEFT_HOSTFILE";

  private static final String OPEN_MPI = "OMPI_MCA_";

  /** The runtime of Open MPI 5. */
  private static final String PRRTE = "PRTE_MCA_";

  private static final String NO_RESOURCE_MANAGER = "^slurm,tm,pbs,lsf,gridengine,alps";

  /** UCX and verbs would take two clusters with the default subnet prefix for one fabric. */
  private static final Map<String, String> SHARED_MEMORY_AND_TCP =
      Map.of(
          OPEN_MPI + "pml",
          "ob1",
          OPEN_MPI + "btl",
          "self,vader,tcp",
          OPEN_MPI + "osc",
          "^ucx",
          OPEN_MPI + "coll",
          "^hcoll,ucc",
          // OpenSHMEM runs on UCX, whose memory hooks clash with these. They only serve RDMA.
          OPEN_MPI + "memory",
          "^patcher",
          "UCX_TLS",
          "self,sm,tcp",
          "FI_PROVIDER",
          "tcp");

  private final Set<String> setByUser;
  private final Map<String, String> added = new TreeMap<>();

  private MpiVariables(Map<String, String> user) {
    setByUser = new HashSet<>(user.keySet());
    Path home = Path.of(user.getOrDefault("HOME", "/nonexistent"));
    readParameterNames(home.resolve(".openmpi/mca-params.conf"), OPEN_MPI);
    readParameterNames(home.resolve(".prte/mca-params.conf"), PRRTE);
  }

  /**
   * Writes the host lists and the launcher into a job's folder, and returns the variables to add.
   *
   * @param weft the path of the {@code weft} command
   * @param oneLan whether all hosts connect directly, so that the MPI may choose its transports
   */
  static Map<String, String> prepare(
      Path folder, List<JobHost> hosts, boolean oneLan, String weft, Map<String, String> user)
      throws IOException {
    String hostfile =
        write(folder, "hosts", hosts, host -> host.label() + " slots=" + host.slots());
    String hydraFile =
        write(folder, "hosts.hydra", hosts, host -> host.label() + ":" + host.slots());
    // The folder may be on a noexec mount, so the shell is the program.
    Path script =
        Files.writeString(folder.resolve("rsh"), "exec " + Text.shellWord(weft) + " exec \"$@\"\n");

    MpiVariables variables = new MpiVariables(user);
    variables.added.put(HOSTFILE, hostfile);
    variables.addOpenMpi(hostfile, "/bin/sh " + script);
    variables.addHydra(hydraFile, script.toString());
    if (!oneLan) {
      SHARED_MEMORY_AND_TCP.forEach(variables::add);
    }
    return variables.added;
  }

  private void addOpenMpi(String hostfile, String agent) {
    // Open MPI 5 also reads the names of version 4.
    addBoth("orte_default_hostfile", hostfile, "prte_default_hostfile", hostfile);
    addBoth("plm", "rsh", "plm", "ssh");
    addBoth("plm_rsh_agent", agent, "plm_ssh_agent", agent);
    // Only the launcher may run commands on other hosts.
    addBoth("plm_rsh_no_tree_spawn", "1", "plm_ssh_no_tree_spawn", "1");
    addBoth("ras", NO_RESOURCE_MANAGER, "ras", NO_RESOURCE_MANAGER);
    // The default compression of the host list garbles some names with digits in them.
    add(OPEN_MPI + "regx", "naive");
  }

  private void addBoth(String name4, String value4, String name5, String value5) {
    if (!setByUser.contains(OPEN_MPI + name4)) {
      added.put(OPEN_MPI + name4, value4);
      add(PRRTE + name5, value5);
    }
  }

  private void addHydra(String hostfile, String script) {
    add("HYDRA_HOST_FILE", hostfile);
    add("HYDRA_RMK", "user");
    // Slurm itself sets HYDRA_BOOTSTRAP and the extra arguments, so those say nothing of the user.
    if (!setByUser.contains("HYDRA_LAUNCHER") && !setByUser.contains("HYDRA_LAUNCHER_EXEC")) {
      added.put("HYDRA_LAUNCHER", "rsh");
      added.put("HYDRA_LAUNCHER_EXEC", "/bin/sh");
      added.put("HYDRA_LAUNCHER_EXTRA_ARGS", script);
    }
  }

  private void add(String name, String value) {
    if (!setByUser.contains(name)) {
      added.put(name, value);
    }
  }

  private void readParameterNames(Path file, String prefix) {
    try {
      for (String line : Files.readAllLines(file, ISO_8859_1)) {
        setByUser.add(prefix + line.split("=", 2)[0].strip());
      }
    } catch (IOException none) {
      // Open MPI cannot read it either.
    }
  }

  private static String write(
      Path folder, String name, List<JobHost> hosts, Function<JobHost, String> line)
      throws IOException {
    String text = hosts.stream().map(line).collect(Collectors.joining("\n", "", "\n"));
    return Files.writeString(folder.resolve(name), text).toString();
  }
}
