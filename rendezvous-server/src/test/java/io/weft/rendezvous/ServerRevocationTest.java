package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.authority.Authority;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.bootstrap.BootstrapMessage.Renew;
import io.weft.bootstrap.BootstrapMessage.Revoked;
import io.weft.bootstrap.Bytes;
import io.weft.internal.files.SecretFiles;
import io.weft.rendezvous.connection.EventLog;
import io.weft.trust.Keyring;
import io.weft.trust.Renewal;
import io.weft.trust.RevocationList;
import io.weft.trust.Ticket;
import java.io.File;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What servers do with revocation lists and new tickets. */
@Tag("system")
class ServerRevocationTest extends FederationFixture {
  @TempDir Path folder;
  private Authority grid;

  @BeforeEach
  void makeGrid() throws IOException {
    grid = Authority.init(folder.resolve("grid"), UNUSED);
  }

  private Rendezvous serve(String state, Keyring keyring) throws IOException {
    server =
        own(
            Rendezvous.start(
                keyring,
                Optional.of(folder.resolve(state)),
                ANY_PORT,
                limits.with(Limit.SILENCE_TIME, NEVER),
                new EventLog(Level.DEBUG, Optional.empty())));
    return server;
  }

  private Rendezvous serve(String state) throws IOException {
    return serve(state, new Keyring(grid.rendezvousTicket()));
  }

  private Ticket ticket() throws IOException {
    return grid.invite("lyon", "*", NEVER, List.of());
  }

  private RevocationList list(Ticket revoked) throws IOException {
    return grid.revoker().revoke(List.of(revoked.credential().id()));
  }

  private RevocationReceipt publish(RevocationList list, Rendezvous at) throws IOException {
    return RevocationReceipt.send(list, grid.publisherTicket(), at.address(), new TestDialer());
  }

  private TestClient joined(Ticket ticket, String name) throws IOException {
    TestClient client = claim(ticket, name);
    client.expect(Registered.class);
    return client;
  }

  /** The list comes once or twice, as the outbox and the refusal race. */
  private static void assertShutOut(TestClient client) throws IOException {
    client.expect(Revoked.class);
    BootstrapMessage last;
    do {
      last = client.receive();
    } while (last instanceof Revoked);
    String reason = assertInstanceOf(Refused.class, last).reason();
    assertTrue(reason.contains("has been revoked"), reason);
  }

  private void awaitStored(String state) throws InterruptedException {
    File stored = folder.resolve(state).toFile();
    await(() -> stored.exists() && stored.list((_, name) -> name.endsWith(".crl")).length > 0);
  }

  @Test
  void aListEndsRegistrationsAndRelayedLinksAndSparesTheRest() throws Exception {
    serve("state");
    Ticket stolen = ticket();
    TestClient thief = joined(derive(stolen), "thief");
    TestClient honest = joined(ticket(), "honest");
    List<TestClient> relayed = relay(stolen, ticket(), 1);
    RevocationList list = list(stolen);

    assertEquals(new RevocationReceipt(Optional.empty(), Optional.empty()), publish(list, server));
    assertShutOut(thief);
    assertBreaks(relayed.getLast()::receive);
    assertArrayEquals(list.encode(), honest.expect(Revoked.class).list());
    honest.expectNothing();
    offer(stolen, 2).expectRefusal("has been revoked");
    assertEquals(Optional.of(list), publish(list, server).before());
  }

  @Test
  void everyServerStoresTheListEvenOneThatLinksLater() throws Exception {
    Rendezvous hub = serve("hub");
    Rendezvous site = serve("site");
    link(site, hub);
    awaitReach(2, 0, List.of(hub, site));
    Ticket stolen = ticket();
    publish(list(stolen), hub);
    awaitStored("site");
    link(site, serve("late"));
    awaitStored("late");

    List.of(hub, site, server).forEach(Rendezvous::close);
    for (String state : List.of("hub", "site", "late")) {
      serve(state);
      assertShutOut(claim(stolen, "thief"));
    }
  }

  @Test
  void aNodeTeachesAServerButCannotInventAList() throws Exception {
    serve("state");
    Ticket stolen = ticket();
    TestClient thief = joined(stolen, "thief");
    TestClient honest = joined(ticket(), "honest");
    RevocationList foreign =
        Authority.init(folder.resolve("other"), UNUSED)
            .revoker()
            .revoke(List.of(stolen.credential().id()));
    honest.send(new Revoked(foreign.encode()));
    honest.send(new Revoked(new byte[9]));
    honest.expectNothing();
    assertTrue(
        assertThrows(IOException.class, () -> publish(foreign, server))
            .getMessage()
            .contains("not signed"));
    thief.expectNothing();

    honest.send(new Revoked(list(stolen).encode()));
    assertShutOut(thief);
    awaitStored("state");
  }

  @Test
  void aRevokedServerLosesItsLinkUntilItsFileIsReplaced() throws Exception {
    Rendezvous hub = serve("hub");
    Ticket first = grid.inviteServer("lyon", NEVER);
    Path file = SecretFiles.restrict(Files.writeString(folder.resolve("ticket"), first.encode()));
    Rendezvous site = serve("site", Keyring.load(file.toString()));
    link(site, hub);
    awaitReach(2, 0, List.of(hub, site));

    RevocationList list = list(first);
    publish(list, hub);
    publish(list, site);
    awaitReach(1, 0, List.of(hub, site));
    assertTrue(site.trouble().orElseThrow().contains("has been revoked"));
    Files.writeString(file, grid.inviteServer("lyon", NEVER).encode() + "\n");
    awaitReach(2, 0, List.of(hub, site));
    assertEquals(Optional.empty(), site.trouble());
  }

  @Test
  void aRenewedRegistrationOutlivesItsFirstTicket() throws Exception {
    serve("state");
    Ticket first = ticket();
    TestClient honest = joined(first, "a");
    TestClient thief = joined(first, "b");
    Renew renew =
        new Renew(
            Renewal.of(
                ticket(), Renewal.binding(grid.rendezvousTicket().credential(), name("a"), 7)),
            Bytes.EMPTY);
    honest.send(renew);
    honest.expectNothing();
    thief.send(renew);
    thief.expectRefusal("did not sign the renewal");

    publish(list(first), server);
    honest.expect(Revoked.class);
    honest.expectNothing();
  }

  @Test
  void anOlderListDoesNotReplaceThatOfAServerWhichSharesTheFolder() throws Exception {
    Rendezvous informed = serve("state");
    Rendezvous behind = serve("state");
    RevocationList older = list(ticket());
    RevocationList newer = list(ticket());
    publish(newer, informed);
    publish(older, behind);

    assertEquals(Optional.of(newer), publish(older, serve("state")).before());
  }

  @Test
  void aFolderThatCannotBeUsedIsReported() throws Exception {
    Files.writeString(folder.resolve("file"), "");
    RevocationList list = list(ticket());
    assertTrue(publish(list, serve("file")).problem().orElseThrow().contains("--state"));

    publish(list, serve("state"));
    try (Stream<Path> files = Files.list(folder.resolve("state"))) {
      Files.writeString(files.findFirst().orElseThrow(), "damaged");
    }
    assertTrue(
        assertThrows(ConfigException.class, () -> serve("state"))
            .getMessage()
            .contains("cannot use the revocation list"));
  }

  @Test
  void aServerThatANodeHasToTeachIsUnhealthyUntilTheListIsPublished() throws Exception {
    Rendezvous hub = serve("hub");
    Rendezvous site = serve("site");
    link(site, hub);
    awaitReach(2, 0, List.of(hub, site));
    RevocationList list = list(ticket());
    joined(ticket(), "a").send(new Revoked(list.encode()));
    await(() -> hub.trouble().isPresent() && site.trouble().isPresent());
    assertTrue(site.trouble().orElseThrow().contains("weft revoke"));

    publish(list, hub);
    await(() -> hub.trouble().isEmpty() && site.trouble().isEmpty());
  }

  @Test
  void aListThatTheFirstReleaseStoredIsRead() throws Exception {
    Ticket stolen = ticket();
    String file = stolen.authorities().keyIds().getFirst() + ".crl";
    Files.write(Files.createDirectory(folder.resolve("old")).resolve(file), list(stolen).encode());
    serve("old");
    assertShutOut(claim(stolen, "thief"));
  }

  @Test
  void anExpiredServerDropsItsNodesAndARenewedOneKeepsItsNames() throws Exception {
    Rendezvous hub = serve("hub");
    Ticket brief = grid.inviteServer("lyon", BRIEF.multipliedBy(6));
    Path file = SecretFiles.restrict(Files.writeString(folder.resolve("ticket"), brief.encode()));
    serve("lapsed", new Keyring(brief));
    TestClient dropped = joined(ticket(), "dropped");
    link(serve("renewed", Keyring.load(file.toString())), hub);
    TestClient kept = joined(ticket(), "kept");
    awaitReach(2, 1, List.of(hub));
    Files.writeString(file, grid.inviteServer("lyon", NEVER).encode() + "\n");

    dropped.expectRefusal("the ticket of the rendezvous expired");
    awaitReach(2, 1, List.of(hub));
    kept.expectNothing();
  }
}
