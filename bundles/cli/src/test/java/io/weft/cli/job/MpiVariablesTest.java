package io.weft.cli.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.weft.NodeName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MpiVariablesTest {
  @TempDir Path folder;

  private Map<String, String> prepare(Map<String, String> user) throws IOException {
    List<JobHost> hosts =
        List.of(
            new JobHost(NodeName.parse("n1.lyon"), "alice", 2),
            new JobHost(NodeName.parse("n1.oslo"), "alice", 8));
    return MpiVariables.prepare(folder, hosts, false, "/my tools/weft", user);
  }

  @Test
  void mpichGetsItsOwnHostListAndTheLauncherInPlaceOfSlurms() throws Exception {
    Map<String, String> added =
        prepare(
            Map.of("HYDRA_BOOTSTRAP", "slurm", "HYDRA_LAUNCHER_EXTRA_ARGS", "--external-launcher"));

    assertEquals("n1-lyon:2\nn1-oslo:8\n", Files.readString(Path.of(added.get("HYDRA_HOST_FILE"))));
    assertEquals(
        "exec '/my tools/weft' exec \"$@\"\n",
        Files.readString(Path.of(added.get("HYDRA_LAUNCHER_EXTRA_ARGS"))));
  }

  @Test
  void theUsersVariablesAndParameterFileWin() throws Exception {
    Files.writeString(
        Files.createDirectory(folder.resolve(".openmpi")).resolve("mca-params.conf"),
        "# pml = cm\n btl = self,tcp\n");
    Map<String, String> added =
        prepare(
            Map.of(
                "HOME", folder.toString(),
                "UCX_TLS", "rc",
                "OMPI_MCA_plm_rsh_agent", "ssh",
                "HYDRA_LAUNCHER", "fork"));

    for (String name :
        List.of(
            "UCX_TLS",
            "OMPI_MCA_btl",
            "OMPI_MCA_plm_rsh_agent",
            "PRTE_MCA_plm_ssh_agent",
            "HYDRA_LAUNCHER_EXEC")) {
      assertNull(added.get(name), name);
    }
    assertEquals("ob1", added.get("OMPI_MCA_pml"));
  }
}
