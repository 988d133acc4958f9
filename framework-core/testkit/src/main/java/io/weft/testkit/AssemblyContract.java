package io.weft.testkit;

import io.weft.Connection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Checks that an assembly keeps the promises of {@link Connection}.
 *
 * {@snippet :
 * class Rot13ContractTest extends AssemblyContract {
 *   protected String assembly() {
 *     return "rot13/tcp";
 *   }
 *
 *   protected Optional<Path> plugins() {
 *     return Optional.of(Path.of("target/plugins"));
 *   }
 * }
 * }
 *
 * <p>The tests of a class share one grid on loopback, whose nodes are in one site. Both ends of
 * every connection must report the assembly. Two tests start a second JVM with this one's class
 * path, which they pause or kill. At the end the nodes are closed and {@link LeakCheck} runs, so do
 * not run other tests in the same JVM at the same time. A wait for something that must happen fails
 * after 40 s; on a slow machine, give more in the system property {@code weft.testkit.seconds}.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(120)
@ExtendWith({LeakCheck.class, FixtureExtension.class})
public abstract class AssemblyContract
    implements TransferChecks,
        EndingChecks,
        DeliveryChecks,
        FailureChecks,
        WaitingChecks,
        NonBlockingChecks {
  /** For subclasses. */
  protected AssemblyContract() {}

  /** Returns the stack under test, in the short form. */
  protected abstract String assembly();

  /** Returns the folder with the bundles that the stack needs beyond Weft's own. Asked once. */
  protected Optional<Path> plugins() throws IOException {
    return Optional.empty();
  }

  /** Returns the interfaces that the nodes may use, for a driver that needs more than loopback. */
  protected String interfaces() {
    return "lo*";
  }

  /** Returns the site file of every node, for a stack that needs settings. Asked once. */
  protected Optional<Path> siteFile() throws IOException {
    return Optional.empty();
  }

  /**
   * Returns whether each connection leads to a second JVM, which passes it on by the same assembly.
   * That is for a driver whose two ends would share state within one process.
   */
  protected boolean throughSecondJvm() {
    return false;
  }

  /** Returns the command of the second JVM, which runs a main class of this one's class path. */
  protected List<String> java(String mainClass) {
    return List.of(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "--enable-native-access=ALL-UNNAMED",
        "--sun-misc-unsafe-memory-access=allow",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        "-cp",
        System.getProperty("java.class.path"),
        mainClass);
  }
}
