package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.authority.Authority;
import io.weft.rendezvous.Limit;
import io.weft.rendezvous.Limits;
import io.weft.rendezvous.Rendezvous;
import io.weft.trust.HostPortParser;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A limit of the rendezvous reaches the user of a node. */
class LimitsCommandTest {
  @Test
  void aConnectFailsWithTheLimitThatItsMessageMet() throws Exception {
    Authority grid = Authority.create(List.of(HostPortParser.parse("127.0.0.1:1")));
    try (Rendezvous server =
        Rendezvous.start(
            grid.rendezvousTicket(),
            HostPortParser.parseListen("127.0.0.1:0"),
            Limits.DEFAULT.with(Limit.MESSAGE_SIZE, "256"))) {
      String ticket =
          grid.invite("lyon", "*", Duration.ofHours(1), List.of(server.address())).encode();
      try (Node a = join(ticket, "a");
          Node _ = join(ticket, "b")) {
        assertHas(
            assertThrows(IOException.class, () -> a.connect("b", Node.PING_SERVICE)).getMessage(),
            "the limit is message-size=256");
      }
    }
  }

  @Test
  void aRefusalNamesTheLimitAndHowToChangeIt(@TempDir Path folder) throws Exception {
    Authority grid = Authority.create(List.of(HostPortParser.parse("127.0.0.1:1")));
    try (WeftProcess server =
        WeftProcess.start(
            Map.of(),
            "rendezvous",
            "--ticket=" + WeftProcess.ticketFile(folder, grid.rendezvousTicket().encode()),
            "--listen=127.0.0.1:0",
            "--limit=nodes-per-ticket=2,relayed-links=0")) {
      var address = List.of(HostPortParser.parse(server.awaitErr("ready on (.*)\n").group(1)));
      String ticket = grid.invite("lyon", "*", Duration.ofHours(1), address).encode();
      Ticket other = grid.invite("lyon", "*", Duration.ofHours(1), address);
      try (Node _ = join(ticket, "a");
          Node _ = join(ticket, "b")) {
        assertHas(
            WeftProcess.run(1, Map.of("WEFT_TICKET", ticket), "nodes").err(),
            "the limit is nodes-per-ticket=2; change it with `weft rendezvous --limit");
        assertHas(
            WeftProcess.run(
                    1, Map.of("WEFT_TICKET", other.encode()), "ping", "a", "--assembly=tls/relay")
                .err(),
            "the limit is relayed-links=0");
      }
    }
  }

  private static Node join(String ticket, String name) throws IOException {
    return new NodeBuilder(Map.of()).ticket(ticket).interfaces("lo").name(name).join();
  }
}
