package io.weft.rendezvous.federation;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.authority.Authority;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.Bytes;
import io.weft.bootstrap.NameClaim;
import io.weft.internal.text.Glob;
import io.weft.rendezvous.RendezvousFixture;
import io.weft.rendezvous.federation.RowValue.Registration;
import io.weft.rendezvous.federation.ServerMessage.TableUpdate;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.ProtocolException;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a hub accepts from the table of a site's server, whose bytes pass through the codec. */
class ForgeryTest extends RendezvousFixture {
  private final Keyring hubTicket = new Keyring(GRID.rendezvousTicket());
  private final ServerKeys hubKeys = new ServerKeys(hubTicket);
  private final Directory hub = new Directory(hubKeys, hubTicket::isValid);
  private final UpdateVerifier verifier = new UpdateVerifier(hubTicket, hub);
  private ServerKeys lyonKeys;
  private Directory lyon;

  @BeforeEach
  void linkServers() throws IOException {
    lyonKeys = new ServerKeys(new Keyring(GRID.inviteServer("lyon", NEVER)));
    lyon = new Directory(lyonKeys, _ -> true);
    lyon.setNeighbours(Set.of(hub.self));
    hub.setNeighbours(Set.of(lyon.self));
  }

  /**
   * Has Lyon's server list {@code listed}, with a claim that the ticket made for {@code signed}.
   */
  private void list(String listed, Ticket ticket, String signed, String serverSite) {
    lyon.joined(registration(listed, ticket, signed, serverSite));
  }

  private static Registration registration(
      String listed, Ticket ticket, String signed, String serverSite) {
    Bytes signature = new NameClaim(name(signed), 7, 0, serverSite).sign(ticket);
    return new Registration(
        new Entry(
            name(listed),
            7,
            "127.0.0.1:1",
            Instant.EPOCH,
            AddressBook.candidate(name(listed), 0),
            ""),
        0,
        new RegistrationProof(
            RegistrationProof.chainOf(ticket.credential()), serverSite, signature),
        RowValue.State.LIVE,
        Instant.EPOCH,
        ticket.credential());
  }

  private TableUpdate update() throws IOException {
    return (TableUpdate)
        ServerMessageCodec.decode(lyon.nextUpdate(new HashMap<>()).orElseThrow().encode());
  }

  @Test
  void aNameCountsOnlyIfItsNodeClaimedItAtAServerOfThatSite() throws IOException {
    Ticket paris = GRID.invite("paris", "*", NEVER, List.of());
    Ticket foreign = Authority.create(UNUSED).invite("lyon", "*", NEVER, List.of());
    list("honest", invite("*"), "honest", "lyon");
    list("other-site.paris", paris, "other-site.paris", "lyon");
    list("made-at-the-hub", invite("*"), "made-at-the-hub", "*");
    list("other-name", invite("*"), "honest", "lyon");
    list("not-allowed", invite("job-*"), "not-allowed", "lyon");
    list("other-grid", foreign, "other-grid", "lyon");

    hub.apply(verifier.verify(update()), new HashMap<>());
    assertEquals(List.of(name("honest")), hub.list(Glob.ANY).stream().map(Entry::name).toList());
    assertEquals(Optional.empty(), hub.find(name("other-site.paris")));
    assertEquals(Optional.empty(), hub.entry(name("other-site.paris")));
    assertEquals(Optional.empty(), hub.entry(AddressBook.candidate(name("other-site.paris"), 0)));
    assertEquals(Optional.of("alice"), hub.entry(name("honest")).map(Entry::owner));
    assertEquals(Optional.empty(), hub.ticketOf(name("other-name")));
  }

  @Test
  void aSitesServerCannotTakeAnAddressByStatingAnEarlierTime() throws IOException {
    Ticket paris = GRID.invite("paris", "*", NEVER, List.of());
    Registration holder =
        hub.admit(registration("a.paris", paris, "a.paris", "*"), Optional.empty());
    Registration rival = registration("b", invite("*"), "b", "lyon").at(holder.virtualAddress());
    Entry backdated =
        new Entry(
            rival.name(),
            7,
            "127.0.0.1:1",
            Instant.EPOCH.minusSeconds(60),
            rival.virtualAddress(),
            "");
    lyon.joined(
        new Registration(
            backdated, 0, rival.proof(), rival.state(), Instant.EPOCH, rival.credential()));
    hub.apply(verifier.verify(update()), new HashMap<>());

    assertEquals(List.of(), hub.settleAddresses());
    assertTrue(hub.find(rival.name()).isPresent());
    assertEquals(Optional.empty(), hub.entry(rival.name()));
    assertEquals(Optional.of(holder.entry()), hub.entry(holder.virtualAddress()));
    assertEquals(List.of(holder.entry()), hub.list(Glob.ANY));
  }

  @Test
  void theRulingOfASitesServerDoesNotCountAtTheHub() throws IOException {
    Ticket paris = GRID.invite("paris", "*", NEVER, List.of());
    Registration holder =
        hub.admit(registration("a.paris", paris, "a.paris", "*"), Optional.empty());
    lyon.joined(registration("b", invite("*"), "b", "lyon").at(holder.virtualAddress()));
    lyon.joined(registration("c", invite("*"), "c", "lyon").at(holder.virtualAddress()));
    assertEquals(
        List.of(name("c")), lyon.settleAddresses().stream().map(Registration::name).toList());
    TableUpdate update = update();
    assertTrue(update.rows().getLast().value() instanceof RowValue.Rulings);
    hub.apply(verifier.verify(update), new HashMap<>());

    assertEquals(List.of(), hub.settleAddresses());
    assertEquals(Optional.of(holder.entry()), hub.entry(holder.virtualAddress()));
  }

  @Test
  void aServerOnTheWayCannotChangeALine() throws IOException {
    list("a", invite("*"), "a", "lyon");
    TableUpdate update = update();
    TableRow line = update.rows().getLast();
    Registration ended = ((Registration) line.value()).ended(true, Instant.EPOCH);
    var changed = List.of(new TableRow(line.slot(), line.version(), ended, line.signature()));
    assertRefused(new TableUpdate(lyon.self, update.identity(), 0, changed), "did not sign a row");
    assertRefused(
        new TableUpdate(lyon.self, hubKeys.identity(), 0, changed), "key of another server");
  }

  @Test
  void aServerCannotBorrowTheTicketOfAnother() throws Exception {
    ServerIdentity own = lyonKeys.identity();
    List<Bytes> wide = hubKeys.identity().chain();
    byte[] statement = ServerIdentity.statement(own.signingKey(), own.agreementKey(), 2, wide);
    ServerIdentity borrowed =
        new ServerIdentity(
            own.signingKey(),
            own.agreementKey(),
            2,
            wide,
            hubKeys.identity().ticketSignature(),
            lyonKeys.sign(statement),
            null);
    hub.apply(verifier.verify(update()), new HashMap<>());
    assertTrue(hub.serves(lyon.self, "lyon"));
    hub.apply(verifier.verify(new TableUpdate(lyon.self, borrowed, 0, List.of())), new HashMap<>());
    assertEquals(
        List.of(false, false),
        Stream.of("lyon", "paris").map(site -> hub.serves(lyon.self, site)).toList());
  }

  @Test
  void aServerOnTheWayCannotReadAReport() throws Exception {
    ServerKeys nice = new ServerKeys(new Keyring(GRID.inviteServer("nice", NEVER)));
    byte[] context = {1};
    byte[] sent = nice.encrypt(hubKeys.identity(), context, new byte[] {42});
    assertEquals(42, hubKeys.decrypt(nice.identity(), context, sent)[0]);
    assertThrows(
        GeneralSecurityException.class, () -> lyonKeys.decrypt(nice.identity(), context, sent));
  }

  private void assertRefused(TableUpdate update, String phrase) {
    String reason =
        assertThrows(ProtocolException.class, () -> verifier.verify(update)).getMessage();
    assertTrue(reason.contains(phrase), reason);
  }
}
