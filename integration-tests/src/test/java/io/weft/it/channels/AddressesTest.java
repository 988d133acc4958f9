package io.weft.it.channels;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.WeftProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two hosts of one site, in network namespaces, with the addresses that trip other software up. */
class AddressesTest extends OnOpenGrid {
  private static final int PORT = 7000;

  @ParameterizedTest
  @CsvSource({"10.1.0.1, 10.1.0.2, /24", "fd00::1, fd00::2, /64 nodad"})
  void hostsConnectDirectlyWithNoInterfaceSetting(String near, String far, String suffix)
      throws Exception {
    Namespaces.assumeRoot();
    Namespaces lab = grid.own(new Namespaces());
    // Both hosts have a container bridge at one address. The far host's other addresses lead
    // nowhere: the near host sends what is meant for them down a wire with nobody on it.
    String[] decoys = {
      "link add docker0 type bridge",
      "addr add 172.17.0.1/16 dev docker0",
      "link add dead type veth peer name deadend",
      "link set docker0 up",
      "link set dead up",
      "link set deadend up"
    };
    String farHost = lab.add("far", decoys);
    lab.add("near", decoys);
    lab.ip("far", "addr add 10.9.0.2/24 dev dead", "addr add 169.254.0.2/16 dev dead");
    lab.ip(
        "near",
        "addr add 10.9.0.1/24 dev dead",
        "neigh add 10.9.0.2 lladdr 02:00:00:00:00:09 dev dead",
        "link add eth type veth peer name eth netns " + farHost,
        "addr add " + near + suffix + " dev eth",
        "link set eth up");
    lab.ip("far", "addr add " + far + suffix + " dev eth", "link set eth up");
    Path ticket =
        Files.writeString(folder.resolve("r"), grid.authority.rendezvousTicket().encode());
    InetSocketAddress via = new InetSocketAddress(InetAddress.ofLiteral(far), PORT);
    start(lab, "far", Map.of(), "rendezvous", "--ticket", "" + ticket, "--listen", ":" + PORT)
        .awaitReady();
    start(lab, "far", grid.variables("far.lyon", via), "node", "--wait", "30s").awaitReady();

    WeftProcess ping =
        start(
                lab,
                "near",
                grid.variables("near.lyon", via),
                "ping",
                "far",
                "--json",
                "--wait",
                "30s")
            .assertExit(0);

    assertTrue(ping.out().matches("(?s).*\"assembly\": ?\"tls/tcp\".*"), ping::toString);
    assertTrue(ping.out().matches("(?s).*\"control\": ?\"tls/tcp\".*"), ping::toString);
  }

  private WeftProcess start(
      Namespaces lab, String host, Map<String, String> variables, String... args)
      throws IOException {
    return grid.own(new WeftProcess(lab.onHost(host, WeftProcess.command(variables, args))));
  }
}
