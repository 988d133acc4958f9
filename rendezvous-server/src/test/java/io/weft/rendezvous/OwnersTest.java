package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Only a node of the same owner displaces the holder of a name. */
@Tag("system")
class OwnersTest extends FederationFixture {
  private static final Duration AT_ONCE = Duration.ofMillis(100);

  @Test
  void aPausedHolderKeepsItsNameAgainstAnotherOwner() throws IOException {
    probe = AT_ONCE;
    start();
    TestClient paused = join("a");
    claim(stranger(), "a").expectRefusal("another owner");
    paused.expect(Ping.class);
    assertArrives(join("b"), "a", paused);
  }

  @Test
  void aPausedHolderKeepsItsNameAgainstAnotherOwnerAtAnotherServer() throws Exception {
    probe = AT_ONCE;
    List<Rendezvous> servers = chain(3);
    TestClient paused = join(servers.getFirst(), "a");
    awaitReach(3, 1, servers);
    claim(servers.getLast(), stranger(), "a", 0).expectRefusal("another owner");
    paused.expect(Ping.class);
    assertArrives(join(servers.getLast(), "b"), "a", paused);
  }

  @Test
  void aHealedPartitionLeavesAPausedHolderItsName() throws Exception {
    probe = AT_ONCE;
    List<Rendezvous> servers = List.of(newServer(), newServer());
    join(servers.getFirst(), "a");
    TestClient late = claim(servers.getLast(), stranger(), "a", 0);
    late.expect(Registered.class);
    link(servers.getFirst(), servers.getLast());
    late.expectRefusal("another owner");
  }

  @Test
  void aBrokenConnectionLeavesTheNameReservedAndACleanCloseDoesNot() throws Exception {
    List<Rendezvous> servers = chain(2);
    TestClient cut = join(servers.getFirst(), "cut");
    TestClient done = join(servers.getFirst(), "done");
    awaitReach(2, 2, servers);
    cut.close();
    done.link.finish();
    awaitReach(2, 0, servers);
    for (Rendezvous at : servers) {
      claim(at, stranger(), "cut", 0).expectRefusal("is reserved");
    }
    claim(servers.getLast(), stranger(), "done", 0).expect(Registered.class);
    join(servers.getLast(), "cut");
  }

  @Test
  void theNamesOfALostServerAreReserved() throws Exception {
    List<Rendezvous> servers = chain(2);
    join(servers.getFirst(), "a");
    awaitReach(2, 1, servers);
    servers.getFirst().close();
    awaitReach(1, 0, List.of(server));
    claim(stranger(), "a").expectRefusal("is reserved");
    join("a");
  }

  @Test
  void aReservationEnds() throws Exception {
    silence = BRIEF;
    start();
    join("a").close();
    Ticket other = stranger();
    while (!(claim(other, "a").receive() instanceof Registered)) {
      Thread.sleep(200);
    }
  }

  @Test
  void aRestartedServerReservesTheNamesThatItHad(@TempDir Path state) throws Exception {
    start();
    InetSocketAddress address = server.address();
    restart(address, state);
    join("a");
    restart(address, state);
    claim(stranger(), "a").expectRefusal("is reserved");
    claim(stranger(), "b").expect(Registered.class);
    join("a");
    server.close();
  }

  private void restart(InetSocketAddress address, Path state) throws IOException {
    server.close();
    Keyring keyring = new Keyring(GRID.rendezvousTicket());
    server = own(Rendezvous.start(keyring, state, address, limits, Optional.empty()));
  }
}
