package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.Outputs.assertLacks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code ./weft} finds, builds and runs, in a checkout whose JDK and Maven are scripts. */
class ScriptTest {
  private FakeCheckout checkout;

  @BeforeEach
  void makeACheckout(@TempDir Path folder) throws IOException {
    checkout = new FakeCheckout(folder.toRealPath());
  }

  private Path useJdk() throws IOException {
    Path jdk = checkout.jdk("the jdk", "25.0.1");
    checkout.variables.put("JAVA_HOME", jdk.toString());
    return jdk;
  }

  private String javaThatRuns() throws Exception {
    return checkout.run(0).out().lines().findFirst().orElseThrow();
  }

  private Path jarThatRuns() throws Exception {
    List<String> words = checkout.run(0).out().lines().toList();
    return Path.of(words.get(words.indexOf("-cp") + 1).split(":", -1)[0]);
  }

  @Test
  void closedInputIsEmptyInput() throws Exception {
    useJdk();
    try (WeftProcess closed =
        checkout.start(checkout.bin.resolve("bash"), "-c", "\"$0\" <&-", "" + checkout.script)) {
      assertLacks(closed.assertExit(0).err(), "cat:");
    }
  }

  private WeftProcess limited(int status, String limits) throws Exception {
    try (WeftProcess weft =
        checkout.start(
            checkout.bin.resolve("bash"),
            "-c",
            "ulimit " + limits + " && \"$0\"",
            "" + checkout.script)) {
      return weft.endInput().assertExit(status);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"-v 500000", "-d 100000", "-n 64"})
  void aLimitThatIsTooLowIsNamed(String limit) throws Exception {
    useJdk();
    checkout.run(0);
    assertHas(limited(1, limit).err(), "ulimit " + limit.replace(" ", " allows "), "at least");
  }

  @Test
  void aWorkingFolderThatWasDeletedIsNamed() throws Exception {
    useJdk();
    checkout.run(0);
    String script = "mkdir \"$0.gone\" && cd \"$0.gone\" && rm -r \"$0.gone\" && \"$0\"";
    try (WeftProcess weft =
        checkout.start(checkout.bin.resolve("bash"), "-c", script, "" + checkout.script)) {
      assertHas(weft.endInput().assertExit(1).err(), "working folder that was deleted");
    }
  }

  @Test
  void trainingWaitsForARunWithNoLimit() throws Exception {
    useJdk();
    limited(0, "-v 2097152");
    assertEquals(0, checkout.calls("training"));
    checkout.run(0);
    assertEquals(1, checkout.calls("training"));
  }

  @Test
  void theShimIsCopiedBesideTheJars() throws Exception {
    useJdk();
    assertEquals(
        "shim\n", Files.readString(jarThatRuns().resolveSibling("native/libweft-shim.so")));
  }

  @Test
  void relativeLinksInARowLeadToTheCheckout() throws Exception {
    useJdk();
    Files.createSymbolicLink(checkout.bin.resolve("first"), Path.of("../my checkout/weft"));
    Path link = Files.createSymbolicLink(checkout.bin.resolve("second"), Path.of("first"));
    try (WeftProcess weft = checkout.start(link)) {
      assertHas(
          weft.endInput().assertExit(0).out(), "\n" + checkout.script.resolveSibling(".weft"));
    }
  }

  @Test
  void whatUsersRunHasNothingThatBash32Lacks() throws IOException {
    Pattern later =
        Pattern.compile(
            String.join(
                "|",
                "\\b(mapfile|readarray|coproc|BASHPID|EPOCHSECONDS|EPOCHREALTIME|SRANDOM)\\b",
                "\\b(globstar|lastpipe|inherit_errexit)\\b",
                "\\b(declare|local|typeset) -\\w*[Aglnu]|\\bwait -n|\\bread [^;|&]*-[iN]\\b",
                "\\$\\{\\w+(\\[.*?\\])?(\\^|,|@[A-Za-z]\\})|\\w\\[-\\d+\\]|\\$\\{\\w+:\\w*: ?-\\d",
                "&>>|\\s\\|&|;;?&|\\[\\[ (! )?-v |\\s\\{\\w+\\}[<>]|%\\(.*\\)T|\\{\\d+\\.\\.\\d+\\.\\."));
    assertTrue(later.matcher("echo \"${name,,}\"").find());
    for (String script :
        List.of(
            "weft",
            "scripts/dist",
            "scripts/lib/tools.sh",
            "scripts/lib/build.sh",
            "scripts/lib/jvm.sh",
            "scripts/lib/dist.sh",
            "bundles/dist/bin/weft",
            "bundles/dist/libexec/home.sh",
            "bundles/dist/libexec/fast-start")) {
      List<String> lines = Files.readAllLines(BuiltModule.CHECKOUT.resolve(script));
      assertEquals(List.of(), lines.stream().filter(later.asPredicate()).toList(), script);
    }
  }

  @Test
  void theFirstJdkThatIsNewEnoughWins() throws Exception {
    checkout.variables.put("JAVA_HOME", checkout.jdk("old", "17.0.15").toString());
    checkout.jdk("usual/a", "1.8.0_402");
    Files.delete(checkout.jdk("usual/b", "25").resolve("bin/javac"));
    Path usual = checkout.jdk("usual/c", "26-ea");
    assertEquals(usual + "/bin/java", javaThatRuns());

    Path onPath = checkout.jdk("linked", "25");
    Files.createSymbolicLink(checkout.bin.resolve("javac"), onPath.resolve("bin/javac"));
    assertEquals(onPath + "/bin/java", javaThatRuns());

    assertEquals(useJdk() + "/bin/java", javaThatRuns());

    Path own = checkout.jdk("own", "100");
    checkout.variables.put("WEFT_JAVA_HOME", own.toString());
    assertEquals(own + "/bin/java", javaThatRuns());
  }

  @Test
  void aJdkThatWasAskedForAndIsTooOldIsAnError() throws Exception {
    useJdk();
    checkout.variables.put("WEFT_JAVA_HOME", checkout.jdk("old", "21").toString());
    assertHas(checkout.run(2).err(), "WEFT_JAVA_HOME", "no JDK 25");
  }

  @Test
  void withNoJdkOrNoMavenOneLineSaysWhatToInstall() throws Exception {
    String noJdk = checkout.run(1).err();
    assertEquals(1, noJdk.lines().count(), noJdk);
    assertHas(noJdk, "no JDK 25");
    useJdk();
    Files.delete(checkout.bin.resolve("mvn"));
    String noMaven = checkout.run(1).err();
    assertEquals(1, noMaven.lines().count(), noMaven);
    assertHas(noMaven, "no Maven");
  }

  @Test
  void withNoJdkMicromambaInstallsOneOnce() throws Exception {
    checkout.variables.put("PACKAGE", checkout.jdk("package", "25").toString());
    checkout.program(
        checkout.bin.resolve("micromamba"),
        """
        echo "conda $*" >>"$CALLS"
        while [ "$1" != --prefix ]; do shift; done
        mkdir -p "$2/lib" && cp -R "$PACKAGE" "$2/lib/jvm"
        """);
    assertHas(javaThatRuns(), "/.cache/weft/jdk/lib/jvm/bin/java");
    checkout.run(0);
    assertEquals(1, checkout.calls("conda .*--channel conda-forge openjdk=25"));
  }

  @Test
  void manyCopiesThroughALinkBuildOnceAndKeepTheirInputAndArguments() throws Exception {
    useJdk();
    Path link = Files.createSymbolicLink(checkout.bin.resolve("weft"), checkout.script);
    List<WeftProcess> copies = new ArrayList<>();
    try {
      for (int i = 0; i < 8; i++) {
        copies.add(checkout.start(link, "connect", "a b", "*").type("input " + i).endInput());
      }
      for (int i = 0; i < copies.size(); i++) {
        String out = copies.get(i).assertExit(0).out();
        assertTrue(out.endsWith("io.weft.cli.Main\nconnect\na b\n*\ninput " + i), out);
      }
    } finally {
      copies.forEach(WeftProcess::close);
    }
    assertEquals(1, checkout.calls("mvn .*"));
  }

  @Test
  void aChangedSourceIsBuiltBesideTheJarsThatRun() throws Exception {
    useJdk();
    Path first = jarThatRuns();
    assertEquals(first, jarThatRuns());
    assertEquals(1, checkout.calls("mvn .*"));

    checkout.edit("second");
    Path second = jarThatRuns();
    assertNotEquals(first, second);
    assertEquals("first", Files.readString(first));
    assertEquals("second", Files.readString(second));
  }

  @Test
  void anOldBuildGoesOnceNothingRunsIt() throws Exception {
    useJdk();
    Path first = jarThatRuns();
    try (WeftProcess node = checkout.start(checkout.script, "node")) {
      node.awaitOut("node\n");
      try (var marks = Files.newDirectoryStream(first.getParent(), "used-on.*")) {
        for (Path mark : marks) {
          Files.setLastModifiedTime(mark, FileTime.from(Instant.now().minus(Duration.ofDays(1))));
        }
      }
      checkout.edit("second");
      checkout.run(0);
      assertTrue(Files.exists(first));
      node.endInput().assertExit(0);
    }
    checkout.edit("third");
    checkout.run(0);
    assertFalse(Files.exists(first));
  }

  @Test
  void whatMavenHasAlreadyBuiltIsNotBuiltAgain() throws Exception {
    useJdk();
    checkout.start(checkout.bin.resolve("mvn")).endInput().assertExit(0);
    assertEquals("first", Files.readString(jarThatRuns()));
    assertEquals(1, checkout.calls("mvn .*"));
  }

  @Test
  void aFailedBuildShowsItsErrorsAndRunsNothing() throws Exception {
    useJdk();
    checkout.run(0);
    checkout.edit("second");
    checkout.program(checkout.bin.resolve("mvn"), "echo 'missing semicolon'; exit 1");
    WeftProcess weft = checkout.run(1);
    assertEquals("", weft.out());
    assertHas(weft.err(), "missing semicolon", "the build failed");
  }

  @Test
  void failedTrainingIsSilentAndNotRepeated() throws Exception {
    useJdk();
    assertLacks(checkout.run(0).out(), "AOTCache");
    assertEquals("", checkout.run(0).err());
    assertEquals(1, checkout.calls("training"));
  }

  @Test
  void theUsersOptionsWinAndOnlyShortCommandsGoWithoutC2() throws Exception {
    useJdk();
    assertHas(checkout.run(0, "ping").out(), "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");
    checkout.variables.put("WEFT_JAVA_OPTS", "-XX:+UseZGC -Xmx1g");
    String out = checkout.run(0, "send").out();
    assertHas(out, "-XX:+UseZGC\n-Xmx1g\n-cp");
    assertLacks(out, "SerialGC");
    assertLacks(out, "TieredStopAtLevel");
    assertHas(out, "-XX:Tier4InvocationThreshold=500000", "GHASH::update,0.00005\n");
  }
}
