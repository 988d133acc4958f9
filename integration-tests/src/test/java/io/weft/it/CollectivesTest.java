package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.mpi.Ranks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import mpi.Workout;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example plug-in, the tuning and {@code weft collectives}, in real processes. */
class CollectivesTest {
  @TempDir static Path folder;
  private static String plugins = "";

  @BeforeAll
  static void buildTheExample() throws Exception {
    Path example = Path.of(System.getProperty("weft.checkout"), "examples/collective-plugin");
    Path jar =
        BundleJars.build(
            folder,
            "BinaryTree",
            Files.readString(example.resolve("src/main/java/example/collective/BinaryTree.java")),
            Files.readString(example.resolve("manifest.mf")));
    Path installed = Files.createDirectory(folder.resolve("plugins"));
    Files.copy(jar, installed.resolve("example.jar"));
    plugins = installed.toString();
  }

  private static String siteFile(String tune) throws IOException {
    Path file = Files.createTempFile(folder, "site", ".xml");
    return Files.writeString(file, "<site>\n<collectives tune='" + tune + "'/>\n</site>")
        .toString();
  }

  @Test
  void theCommandSaysWhoWinsWhereAndWhy() throws Exception {
    String site = siteFile("allreduce:0-8k:@tree");
    Map<String, String> variables =
        Map.of(
            "WEFT_COLL_TUNE",
            "allreduce:0-4k:@ring",
            "WEFT_PLUGINS",
            plugins,
            "WEFT_SITE_FILE",
            site);

    assertHas(
        WeftProcess.run(0, variables, "collectives", "--ranks", "8").out().replaceAll(" +", " "),
        "bcast 8 0-1023 tree 30 its offer for any call",
        "bcast 8 1k-64k example 60 its offer for 1k-64k bytes, 4-64 ranks tree=30",
        "allreduce 8 0-4k ring inf WEFT_COLL_TUNE: allreduce:0-4k:@ring",
        "allreduce 8 4097-8k tree inf " + site + ":2: allreduce:0-8k:@tree");
    assertHas(
        WeftProcess.run(
                0,
                variables,
                "collectives",
                "allreduce",
                "--sites=2",
                "--non-commutative",
                "--json")
            .out(),
        "\"winner\":\"hierarchical\"",
        "offered only for commutative operations");
  }

  @Test
  void thePluginServesOnlyTheCommunicatorsWhoseRanksAllHaveIt() throws Exception {
    Ranks.Setup setup =
        Ranks.Setup.of(5)
            .with(
                "WEFT_COLL_TUNE",
                "bcast:0:@tree#bcast:0:@ring#bcast:0:@direct#bcast:0:@hierarchical#bcast:inf:@example");
    for (int rank = 0; rank < 4; rank++) {
      setup = setup.with(rank, "WEFT_PLUGINS", plugins);
    }
    try (Ranks ranks = new Ranks(setup)) {
      Workout.broadcastOnlyAmong(ranks, 4);
    }
  }

  @Test
  void aTypoInTheVariableStopsTheJobAndListsTheValidValues() {
    Ranks.Setup setup = Ranks.Setup.of(1).with(0, "WEFT_COLL_TUNE", "alreduce:@ring");
    assertHas(
        assertThrows(AssertionError.class, () -> new Ranks(setup)).toString(),
        "alreduce",
        "allreduce",
        "bcast");
  }

  @Test
  void aTypoInASiteFileIsFoundWithItsLine() throws Exception {
    String site = siteFile("bcast:@exampel");

    assertHas(
        WeftProcess.run(2, Map.of(), "check", site, "--plugins", plugins).err(),
        site + ":2:",
        "did you mean \"example\"",
        "valid values: bruck, direct, example,");
  }
}
