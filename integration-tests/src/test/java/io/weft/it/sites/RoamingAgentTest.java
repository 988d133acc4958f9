package io.weft.it.sites;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.cli.Main;
import io.weft.it.NeedsRoot;
import io.weft.lab.Lab;
import io.weft.sites.RoamingLaptop;
import io.weft.sites.SmallJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** An agent on a laptop that sleeps, moves and loses its SSH login. */
@NeedsRoot
class RoamingAgentTest {
  private static final Duration PAUSE = Duration.ofSeconds(Long.getLong("weft.pause", 1));

  private static RoamingLaptop start(Lab lab, boolean ssh) throws IOException {
    RoamingLaptop laptop = new RoamingLaptop(lab, ssh, SmallJvm.command(Main.class.getName()));
    laptop.echo(RoamingLaptop.FORWARDS);
    return laptop;
  }

  private static String log(RoamingLaptop laptop) throws IOException {
    return Files.readString(laptop.host().home().resolve(".local/state/weft/agent-laptop.log"));
  }

  private static long logins(RoamingLaptop laptop) {
    return laptop.loginLog().lines().filter(line -> line.startsWith("Accepted ")).count();
  }

  @Test
  void theFirstClientAfterASleepAndANewAddressIsServed() throws Exception {
    try (Lab lab = Lab.open()) {
      RoamingLaptop laptop = start(lab, false);
      assertEquals(1, laptop.processes().size());

      laptop.suspendAndMove(PAUSE);
      laptop.echo(RoamingLaptop.FORWARDS);

      assertTrue(log(laptop).contains("since this host lost the address"), log(laptop));
      laptop.run("down");
    }
  }

  @Test
  void throughSshItHasOneLoginAndRepeatsARefusedOneOnlyForWeftUp() throws Exception {
    try (Lab lab = Lab.open()) {
      RoamingLaptop laptop = start(lab, true);
      String status = laptop.run("status");
      assertTrue(status.contains("gateway:7400, connected, through SSH\n"), status);
      assertTrue(status.contains("\n  hpc.lyon: through SSH, encrypted ("), status);
      assertEquals(2, laptop.processes().size(), "the agent and one ssh");
      assertEquals(1, logins(laptop));

      laptop.suspendAndMove(PAUSE);
      laptop.echo(RoamingLaptop.FORWARDS);
      assertEquals(2, logins(laptop));

      Path key = laptop.host().home().resolve(".ssh/id_ed25519");
      Path hidden = Files.move(key, key.resolveSibling("hidden"));
      Path publicKey = key.resolveSibling("id_ed25519.pub");
      Files.delete(publicKey);
      laptop.suspendAndMove(Duration.ZERO);
      do {
        status = laptop.run("status");
      } while (!status.contains(", refused, "));
      assertTrue(status.contains("'weft up' logs in again"), status);
      assertThrows(IOException.class, () -> laptop.run("up"));

      Files.move(hidden, key);
      laptop.run("up");
      laptop.echo(RoamingLaptop.FORWARDS);
      assertTrue(laptop.run("status").endsWith("problems: none\n"));
      assertEquals(3, logins(laptop));
      assertEquals(
          2,
          laptop.loginLog().lines().filter(line -> line.contains("authenticating user")).count(),
          laptop::loginLog);
      laptop.run("down");
    }
  }
}
