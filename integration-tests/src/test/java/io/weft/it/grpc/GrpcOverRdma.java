package io.weft.it.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.grpc.ManagedChannel;
import io.weft.ConnectOptions;
import io.weft.grpc.WeftGrpc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs in the Soft-RoCE guest. */
public class GrpcOverRdma extends OnTwoNodes {
  @BeforeAll
  static void joinGrid(@TempDir Path folder) throws IOException {
    String rules = "<site><rule channel='control' use='rdma'/><rule use='rdma'/></site>";
    Path siteFile = Files.writeString(folder.resolve("site.xml"), rules);
    join(builder -> builder.interfaces("lo,dummy0").siteFile(siteFile));
  }

  @Test
  void allFourKindsOfCallWork() throws Exception {
    serve();
    var patient = ConnectOptions.DEFAULTS.withTimeout(Duration.ofMinutes(3));
    ManagedChannel channel = open(WeftGrpc.channel(clientNode, TARGET, patient));
    assertEquals("client.local rdma", who(channel));
    assertAllFourKindsWork(channel);
  }
}
