package io.weft.it.softroce;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.grpc.GrpcOverRdma;
import io.weft.sites.SmallJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Boots the Soft-RoCE guest once, and runs the classes that need an adapter there. */
class RdmaGuestTest {
  private static final List<Class<?>> IN_GUEST =
      List.of(
          RdmaContract.class, RdmaBetweenProcesses.class, MpiOverRdma.class, GrpcOverRdma.class);

  /** An emulated processor is some twenty times slower. The guest as a whole has a time limit. */
  private static final String JAVA_OPTIONS =
      "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Dweft.spin=false"
          + " -Dweft.testkit.seconds=300 -Djunit.jupiter.execution.timeout.mode=disabled";

  @Test
  @Timeout(2500)
  void allPassInTheGuest(@TempDir Path folder) throws Exception {
    var guest =
        new ProcessBuilder(
            Path.of(System.getProperty("weft.checkout"), "scripts", "rdma-guest").toString(),
            "env",
            "WEFT_INTERFACES=lo",
            "JAVA_TOOL_OPTIONS=" + JAVA_OPTIONS + " " + SmallJvm.TUNING);
    guest.command().addAll(SmallJvm.command(Suite.class.getName()));
    IN_GUEST.forEach(type -> guest.command().add(type.getName()));
    guest.environment().put("GUEST_TIMEOUT", "2400");
    Path log = folder.resolve("guest.log");
    int status = guest.redirectErrorStream(true).redirectOutput(log.toFile()).start().waitFor();

    String output = Files.readString(log);
    assertEquals(0, status, output);
    for (Class<?> type : IN_GUEST) {
      assertTrue(output.contains(Suite.PASSED + "/" + type.getSimpleName() + "/"), output);
    }
    System.out.print(output);
  }
}
