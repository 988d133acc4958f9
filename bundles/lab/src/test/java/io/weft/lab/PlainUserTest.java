package io.weft.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(named = "user.name", matches = "root", disabledReason = "needs root")
@Tag("system")
class PlainUserTest {
  @TempDir Path folder;

  /** Crosses a NAT and a delay, and then asks for what only root can have. */
  static final class User {
    public static void main(String[] args) throws IOException {
      try (Lab lab = Lab.open(Duration.ofMillis(1))) {
        lab.hub().start(Tools.java(Mirror.class, "80").toArray(String[]::new)).readLine();
        System.out.println(
            lab.site("home", SiteKind.NAT).host("a").shell("curl -qsS hub.lab").strip());
        lab.site("lyon", SiteKind.SSH_ONLY);
      } catch (IOException e) {
        System.out.println(e.getMessage());
      }
    }
  }

  private ProcessBuilder asNobody(List<String> command) {
    List<String> words =
        new ArrayList<>(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
    words.addAll(command);
    return new ProcessBuilder(words).directory(folder.toFile());
  }

  @Test
  void getsNatsAndDelaysAndIsToldThatServersNeedRoot() throws Exception {
    // The checkout may be in a folder that only root can read.
    String copy = "cp -r target/classes/. target/test-classes/. \"$0\"; chown -R 65534 \"$0\"";
    new LabProcess("cp", new ProcessBuilder("sh", "-ec", copy, folder.toString())).finish();
    List<String> java = Tools.java(User.class);
    java.set(java.indexOf("-cp") + 1, folder.toString());
    java.add(1, "-Djava.io.tmpdir=" + folder);
    List<String> probe = List.of("unshare", "-rn", "test", "-x", java.getFirst());
    assumeTrue(asNobody(probe).start().waitFor() == 0, "nobody lacks namespaces or this JDK");

    String output = new LabProcess("the user", asNobody(java)).finish();

    assertTrue(output.matches("198\\.19\\.1\\.2 \\d+\n.* needs root for .*sshd.*\n"), output);
    assertEquals(0, folder.toFile().list((_, name) -> name.startsWith("weft-lab")).length);
  }
}
