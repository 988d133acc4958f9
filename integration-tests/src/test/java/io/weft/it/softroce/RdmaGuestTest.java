package io.weft.it.softroce;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.weft.it.ReleaseCheck;
import io.weft.it.Suite;
import io.weft.it.grpc.GrpcOverRdma;
import io.weft.sites.SmallJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Boots the Soft-RoCE guest, and runs there what needs an adapter. */
class RdmaGuestTest {
  private static final List<Class<?>> IN_GUEST =
      List.of(
          RdmaContract.class, RdmaBetweenProcesses.class, MpiOverRdma.class, GrpcOverRdma.class);

  /** An emulated processor is some twenty times slower. The guest as a whole has a time limit. */
  private static final String JAVA_OPTIONS =
      "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Dweft.spin=false"
          + " -Dweft.testkit.seconds=300 -Djunit.jupiter.execution.timeout.mode=disabled";

  @TempDir Path folder;

  @Test
  @Timeout(900)
  void rdmaAndOfiMoveCheckedDataOverRealVerbs() throws Exception {
    String output = inGuest(800, SmallJvm.command(RdmaLoopback.class.getName(), "rdma", "ofi"));

    assertHas(output, "rdma: " + RdmaLoopback.PASSED);
    assertHas(output, "ofi: " + RdmaLoopback.PASSED);
    assertFalse(output.contains(" is reached through "), "a first choice failed: " + output);
  }

  @Test
  @ReleaseCheck
  @Timeout(2500)
  void allPassInTheGuest() throws Exception {
    String[] names = IN_GUEST.stream().map(Class::getName).toArray(String[]::new);

    String output = inGuest(2400, SmallJvm.command(Suite.class.getName(), names));

    for (Class<?> type : IN_GUEST) {
      assertHas(output, Suite.PASSED + "/" + type.getSimpleName() + "/");
    }
    System.out.print(output);
  }

  private String inGuest(int seconds, List<String> command) throws Exception {
    var guest =
        new ProcessBuilder(
            Path.of(System.getProperty("weft.checkout"), "scripts", "rdma-guest").toString(),
            "env",
            "WEFT_INTERFACES=lo",
            "JAVA_TOOL_OPTIONS=" + JAVA_OPTIONS + " " + SmallJvm.TUNING);
    guest.command().addAll(command);
    guest.environment().put("GUEST_TIMEOUT", "" + seconds);
    Path log = folder.resolve("guest.log");
    int status = guest.redirectErrorStream(true).redirectOutput(log.toFile()).start().waitFor();

    String output = Files.readString(log);
    assertEquals(0, status, output);
    return output;
  }
}
