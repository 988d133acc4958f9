package io.weft.it.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import io.weft.spi.Deadline;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles the example, and runs it with no more of gRPC than the guide puts on its class path. */
@NeedsRoot
class GrpcLabTest {
  private static final Path CHECKOUT = Path.of(System.getProperty("weft.checkout"));
  private static final String ANSWER = " to you, alice.home, over mux/resume/tls/splice";

  @TempDir Path classes;

  @Test
  void aServerBehindANatIsCalledFromBehindAnother() throws Exception {
    String classPath = compile();
    try (Lab lab = Lab.open(Duration.ofMillis(2))) {
      var grid = new LabGrid(lab);
      LabHost solver = lab.site("lyon", SiteKind.NAT).host("solver");
      LabHost alice = lab.site("home", SiteKind.NAT).host("alice");
      try (LabProcess _ = start(grid, solver, classPath);
          LabProcess client = start(grid, alice, classPath, "solver.lyon")) {
        // On a busy machine the stream may begin on the relay, and move.
        Deadline deadline = Deadline.after(Duration.ofSeconds(90));
        String answer = client.ask("Hello");
        while (!answer.equals("Hello" + ANSWER)) {
          assertFalse(deadline.expired(), answer);
          Thread.sleep(100);
          answer = client.ask("Hello");
        }

        String speech = "la".repeat(500_000);
        long relayed = grid.counters().relayedBytes();
        PacketCounter toHub = alice.countSent("tcp dport 443");
        assertEquals(speech + ANSWER, client.ask(speech));
        assertTrue(toHub.bytes() < speech.length() / 10, "the request went to the rendezvous");
        assertTrue(grid.counters().relayedBytes() - relayed < speech.length() / 10, "relayed");
        assertEquals("", client.finish());
      }
    }
  }

  /** Returns the class path on which the example then runs. */
  private String compile() throws IOException {
    String libraries = Files.readString(CHECKOUT.resolve("bundles/grpc/target/libraries"));
    String adapter =
        CHECKOUT.resolve("bundles/grpc/target/classes") + File.pathSeparator + libraries;
    String source = CHECKOUT.resolve("examples/grpc/Greeter.java").toString();
    ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
    assertEquals(
        0, javac.run(System.out, System.err, "-cp", adapter, "-d", classes.toString(), source));
    return Stream.concat(
            Stream.of(classes.toString(), adapter),
            Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.matches(".*/(io/(grpc|netty|perfmark)|com/google)/.*")))
        .collect(Collectors.joining(File.pathSeparator));
  }

  private static LabProcess start(LabGrid grid, LabHost host, String classPath, String... args)
      throws IOException {
    ProcessBuilder builder = grid.java(host, GrpcLabTest.class, args);
    List<String> command = builder.command();
    int main = command.indexOf(GrpcLabTest.class.getName());
    command.set(main - 1, classPath);
    command.set(main, "Greeter");
    builder.environment().put("WEFT_NAME", host.name());
    builder.environment().put("WEFT_WAIT", "90s");
    return new LabProcess("the example on " + host, builder);
  }
}
