package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JavaCommandTest {
  @TempDir static Path folder;
  private static String classes;
  private static String jar;

  @BeforeAll
  static void buildAProgram() throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Probe.java"),
            """
            public class Probe {
              public static void main(String[] args) throws Exception {
                Class.forName("io.weft.Weft");
                if (Probe.class.getResource("/org/omg/CORBA/ORB.class") != null) System.exit(3);
                System.out.println(String.join("|", args));
                if (System.in.read() < 0) System.exit(42);
              }
            }
            """);
    classes = folder.resolve("my classes").toString();
    jar = folder.resolve("probe.jar").toString();
    tool("javac", "-d", classes, source.toString());
    tool("jar", "--create", "--file", jar, "--main-class", "Probe", "-C", classes, ".");
  }

  private static void tool(String name, String... args) {
    assertEquals(0, ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, args));
  }

  @Test
  void aSingleSourceFileJoinsWithTheGivenOptionsAndNoWarning() throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Hello.java"),
            """
            void main() throws Exception {
              try (var node = io.weft.Weft.join()) {
                IO.println(node.name());
              }
            }
            """);
    try (CommandGrid grid = new CommandGrid()) {
      WeftProcess hello = grid.run(0, "java", "--name", "hello", source.toString());
      assertEquals("hello.lyon\n", hello.out());
      assertEquals("", hello.err());
    }
  }

  @Test
  void theProgramKeepsItsArgumentsAndItsExitStatus() throws Exception {
    WeftProcess probe =
        WeftProcess.run(
            42, Map.of(), "java", "-cp", classes, "Probe", "--name", "", "--", "-h", "@a", "-cp");
    assertEquals("--name||--|-h|@a|-cp\n", probe.out());
  }

  @Test
  void theClassPathCanComeFromAJarOrTheVariable() throws Exception {
    assertEquals("a\n", WeftProcess.run(42, Map.of(), "java", "-jar", jar, "a").out());
    assertEquals(
        "b\n", WeftProcess.run(42, Map.of("CLASSPATH", classes), "java", "Probe", "b").out());
    assertHas(WeftProcess.run(2, Map.of(), "java", "-jar", "absent.jar").err(), "absent.jar");
  }

  @Test
  void withRmiAndNoTicketTheProgramDoesNotStart() throws Exception {
    WeftProcess probe = WeftProcess.run(2, Map.of(), "java", "--rmi", "-jar", jar, "up");
    assertEquals("", probe.out());
    assertTrue(probe.err().matches("weft: .*ticket.*\\n"), probe::toString);
  }

  @Test
  void theProgramIsTheProcessAndSoGetsItsSignals() throws Exception {
    try (WeftProcess probe = WeftProcess.start(Map.of(), "java", "-jar", jar, "up")) {
      probe.awaitOut("up\n");
      assertEquals(0, probe.process().children().count());
      probe.signal("TERM");
      probe.assertExit(128 + 15);
    }
  }
}
