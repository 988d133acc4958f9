package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.Outputs.assertLacks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.weft.Grid;
import io.weft.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The platform-neutral archive, made with {@link BsdTools}. scripts/check-release tries the other.
 */
class ArchiveTest {
  private static final String LAY_OUT =
      """
      set -euo pipefail
      root=$1
      for library in tools build dist; do source "$root/scripts/lib/$library.sh"; done
      need_jdk
      store=$2
      find_maven_output --any-age
      lay_out "$2/weft-any" "${jars[@]}"
      pack "$2/weft-any"
      describe_runtime "$2/weft-any"
      mkdir "$2/$3"
      tar -x -f "$2/weft-any.tar.gz" -C "$2/$3" --strip-components 1
      """;
  private static final Map<String, String> JDK =
      Map.of("WEFT_JAVA_HOME", System.getProperty("java.home"));

  @TempDir static Path folder;
  private static Path home;
  private static Path tools;

  @BeforeAll
  static void layOut() throws Exception {
    assumeTrue(
        Files.exists(BuiltModule.CHECKOUT.resolve("bundles/cli/target/class-paths")),
        "it needs the jars of mvn verify");
    home = folder.resolve("shared tools");
    tools = BsdTools.install(folder.resolve("bin"));
    bash(0, "PATH=$4\n" + LAY_OUT, BuiltModule.CHECKOUT, folder, home.getFileName(), tools);
  }

  private static WeftProcess bash(int status, String script, Object... args) throws Exception {
    List<String> command = new ArrayList<>(List.of(BsdTools.BASH, "-c", script, "bash"));
    Stream.of(args).forEach(arg -> command.add(arg.toString()));
    try (WeftProcess process = new WeftProcess(WeftProcess.program(JDK, command))) {
      return process.endInput().assertExit(status);
    }
  }

  @Test
  void throughALinkItPingsOverTcpAndLoadsNoOtherTransport() throws Exception {
    Path link = Files.createSymbolicLink(folder.resolve("weft"), home.resolve("bin/weft"));
    try (Grid grid = Weft.localGrid()) {
      grid.join("target");
      String script =
          """
          cd "$1"
          WEFT_TICKET=$3 WEFT_JAVA_OPTS=-Xlog:class+load:file=loaded "$2" ping target --assembly tcp
          """;
      assertHas(bash(0, script, folder, link, grid.ticket(Grid.SITE)).out(), "tcp");
    }

    List<String> loaded =
        Files.readAllLines(folder.resolve("loaded")).stream()
            .map(line -> line.replaceFirst(".*?\\] (\\S+) source.*", "$1"))
            .toList();
    assertTrue(loaded.stream().anyMatch(name -> name.startsWith("io.weft.component.tcp.")));
    String unwanted =
        "(io\\.weft\\.(component\\.(ssh|rdma|ucx|ofi)|corba|grpc)|org\\.(jacorb|omg))\\..*";
    assertEquals(List.of(), loaded.stream().filter(name -> name.matches(unwanted)).toList());
  }

  @Test
  void closedStreamsAreNotTakenForFilesOfTheJdk() throws Exception {
    Path probe =
        Files.writeString(
            folder.resolve("Probe.java"),
            """
            void main() throws Exception {
              var errors = Files.readSymbolicLink(Path.of("/proc/self/fd/2"));
              IO.println(System.in.read() + " " + errors);
            }
            """);
    Path weft = home.resolve("bin/weft");
    assertEquals("-1 /dev/null\n", bash(0, "\"$1\" java \"$2\" <&- 2>&-", weft, probe).out());
    assertHas(bash(1, "\"$1\" --version <&- >&-", weft).err(), "cannot write to standard output");
  }

  /** Runs {@code weft --version} from a copy of the scripts that sees no JDK but JAVA_HOME's. */
  private static WeftProcess runCopy(int status, Path copy, String javaHome) throws Exception {
    String script =
        """
        cp -R "$1"/bin "$1"/libexec "$2" && ln -s "$1/lib" "$2/lib"
        echo 'jdk_folders=()' >>"$2/libexec/tools.sh"
        cd "$2/bin" && env -i PATH="$3" JAVA_HOME="$4" ./weft --version
        """;
    return bash(status, script, home, copy, tools, javaHome);
  }

  @Test
  void itUsesAnInstalledJdk(@TempDir Path copy) throws Exception {
    assertHas(runCopy(0, copy, System.getProperty("java.home")).out(), "weft ");
  }

  @Test
  void withNoJdkItSaysWhatToInstall(@TempDir Path copy) throws Exception {
    assertHas(runCopy(1, copy, "").err(), "no JDK 25", "install one");
  }

  @Test
  void withABrokenRuntimeItSaysWhatToDo(@TempDir Path copy) throws Exception {
    Files.createDirectory(copy.resolve("runtime"));

    assertHas(runCopy(1, copy, "").err(), "runtime/bin/java", "unpack the whole archive");
  }

  @Test
  void theSbomHasEachJarsChecksumAndNoPathOfThisMachine() throws Exception {
    String sbom = Files.readString(home.resolve("sbom.cdx.json"));

    for (String name : Files.readAllLines(home.resolve("lib/class-path"))) {
      byte[] jar = Files.readAllBytes(home.resolve("lib").resolve(name));
      String sum = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(jar));
      assertTrue(sbom.lines().anyMatch(line -> line.contains(sum) && line.contains(name)), name);
    }
    assertHas(sbom, "pkg:maven/com.github.jnr/jffi@", "?classifier=native");
    assertLacks(sbom, "openjdk");
    assertHas(Files.readString(folder.resolve("weft-any/sbom.cdx.json")), "pkg:generic/openjdk@");
    assertLacks(sbom, "\"/");
    assertLacks(sbom, "://");
  }

  @Test
  void theNoticesCoverJarsInsideJarsAndKeepThoseThatAJarBrings() throws IOException {
    String notices = Files.readString(home.resolve("licenses/THIRD-PARTY.txt"));

    assertHas(notices, "!/jnr-posix-", "EPL-2.0", "org.jacorb:jacorb:", "LGPL-2.1-only", "INRIA");
    try (Stream<Path> files = Files.walk(home.resolve("licenses"))) {
      assertTrue(files.anyMatch(file -> file.toString().matches(".*felix.*/NOTICE")));
    }
  }

  @Test
  void aJarWithNoKnownLicenceIsRefused() throws Exception {
    String script =
        """
        root=$1
        source "$root/scripts/lib/tools.sh"
        source "$root/scripts/lib/dist.sh"
        describe_jar . stranger-1.0.jar lib/stranger-1.0.jar
        """;

    assertHas(
        bash(1, script, BuiltModule.CHECKOUT).err(), "stranger-1.0.jar is unknown", "add a row");
  }

  @Test
  void bashCompletesCommandsAndOptions() throws Exception {
    String script =
        """
        source "$1/share/bash-completion/completions/weft"
        offer() {
          COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$*
          _complete_weft
          echo "${COMPREPLY[*]}"
        }
        offer weft rend
        offer weft ping --ass
        """;

    assertEquals("rendezvous\n--assembly\n", bash(0, script, home).out());
  }
}
