package io.weft.it.channels;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Two hosts of one site, with the addresses that trip other software up. */
@NeedsRoot
class AddressesTest {
  /** A container bridge at one address on both hosts, and a wire with nobody on it. */
  private static final String DECOYS =
      """
      ip link add docker0 up type bridge
      ip addr add 172.17.0.1/16 dev docker0
      ip link add dead up type veth peer name deadend
      ip link set deadend up
      """;

  @ParameterizedTest
  @EnumSource(names = {"NAT", "OPEN_IPV6"})
  void hostsConnectDirectlyWithNoInterfaceSetting(SiteKind kind) throws Exception {
    try (Lab lab = Lab.open()) {
      LabSite lyon = lab.site("lyon", kind);
      LabHost near = lyon.host("near");
      LabHost far = lyon.host("far");
      far.shell(DECOYS + "ip addr add 10.9.0.2/24 dev dead; ip addr add 169.254.0.2/16 dev dead");
      near.shell(DECOYS + "ip addr add 10.9.0.1/24 dev dead");
      near.shell("ip neigh add 10.9.0.2 lladdr 02:00:00:00:00:09 dev dead");
      LabGrid grid = new LabGrid(lab);
      new WeftProcess(grid.weft(far, "node", "--name", "far")).awaitReady();

      WeftProcess ping = new WeftProcess(grid.weft(near, "ping", "far", "--json")).assertExit(0);

      assertTrue(ping.out().matches("(?s).*\"assembly\": ?\"tls/tcp\".*"), ping::toString);
      assertTrue(ping.out().matches("(?s).*\"control\": ?\"tls/tcp\".*"), ping::toString);
    }
  }
}
