package io.weft.it.channels;

import static io.weft.ConnectFailedException.Reason.REFUSED;
import static io.weft.it.channels.OpenGrid.assertFails;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.it.channels.TamperingRendezvous.Mail;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import io.weft.trust.Ticket;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a stolen rendezvous can and cannot do. */
class TamperingTest extends OnOpenGrid {
  /** Both ends would accept a plain control channel, so only the signature stands in the way. */
  private static final String PREFER_TLS = "<rule channel='control' use='tls/tcp tcp'/>";

  // The fields of an envelope and of a greeting.
  private static final int SESSION = 1;
  private static final int BODY = 2;
  private static final int SIGNATURE = 3;
  private static final int FROM = 1;
  private static final int TO = 2;
  private static final int CERTIFICATE = 5;
  private static final int ASSEMBLY = 7;

  private final TamperingRendezvous rendezvous = new TamperingRendezvous();
  private InetSocketAddress via;
  private Node alice;
  private Node bob;

  @BeforeEach
  void joinBoth() throws IOException {
    via = grid.own(rendezvous).serve(grid.authority);
    alice = grid.join(grid.variables("alice.lyon", via, PREFER_TLS));
    bob = grid.join(grid.variables("bob.lyon", via, PREFER_TLS));
  }

  @Test
  void leftAloneItCarriesTheHandshakeAndCannotReadTheNegotiation() throws Exception {
    assertEquals("tls/tcp", ping(alice, "bob").settled().get().controlAssembly());

    List<Mail> sealed =
        rendezvous.seen.stream().filter(mail -> mail.kind() == Mail.SEALED).toList();
    assertFalse(sealed.isEmpty());
    sealed.forEach(mail -> assertFalse(new String(mail.payload, ISO_8859_1).contains("tls/tcp")));
  }

  @ParameterizedTest
  @ValueSource(ints = {Mail.HELLO, Mail.WELCOME})
  void itCannotRemoveTlsFromAProposal(int kind) {
    rendezvous.tamperer =
        mail -> {
          if (mail.kind() != kind) {
            return List.of(mail);
          }
          Fields envelope = Fields.parse(mail.payload);
          byte[] body =
              replace(envelope.bytes(BODY), Map.of(ASSEMBLY, List.of("tcp".getBytes(UTF_8))));
          return List.of(
              new Mail(mail.from, mail.to, replace(mail.payload, Map.of(BODY, List.of(body)))));
        };

    assertFails(REFUSED, () -> ping(alice, "bob"), "altered");
  }

  @Test
  void spoilingTheTlsAttemptEndsTheHandshakeInsteadOfFallingBack() {
    AtomicBoolean spoilt = new AtomicBoolean();
    rendezvous.tamperer =
        mail -> {
          if (mail.kind() == Mail.SEALED && !spoilt.getAndSet(true)) {
            mail.payload[mail.payload.length - 5] ^= 1;
          }
          return List.of(mail);
        };

    assertFails(REFUSED, () -> ping(alice, "bob"), "altered or lost");
  }

  @Test
  void withholdingTheTlsAttemptEndsTheHandshakeToo() {
    AtomicBoolean withheld = new AtomicBoolean();
    rendezvous.tamperer =
        mail -> mail.kind() == Mail.SEALED && !withheld.getAndSet(true) ? List.of() : List.of(mail);

    assertFails(REFUSED, () -> ping(alice, "bob"), "altered or lost");
  }

  @Test
  void itCannotAnswerAsANodeWithItsOwnTicketOrAnotherNodes() throws Exception {
    Ticket mallory = Ticket.load(grid.variables("mallory.lyon").get("WEFT_TICKET"));
    for (Ticket ticket : List.of(grid.authority.rendezvousTicket(), mallory)) {
      rendezvous.tamperer =
          mail -> mail.kind() == Mail.HELLO ? List.of(forgeWelcome(mail, ticket)) : List.of();

      assertFails(REFUSED, () -> ping(alice, "bob"), "its ticket does not allow that name");
    }
  }

  @Test
  void itCannotPassOneNodeOffAsAnother() throws Exception {
    Node mallory = grid.join(grid.variables("mallory.lyon", via));
    rendezvous.tamperer =
        mail ->
            List.of(
                mail.from.equals("mallory.lyon")
                    ? new Mail("alice.lyon", mail.to, mail.payload)
                    : new Mail(mail.from, "mallory.lyon", mail.payload));

    assertFails(REFUSED, () -> ping(mallory, "bob"), "its greeting is from mallory.lyon");
  }

  @Test
  void replayingAHandshakeDisturbsNothing() throws Exception {
    Connection first = ping(alice, "bob");
    first.settled().get();

    for (Mail mail : List.copyOf(rendezvous.seen)) {
      rendezvous.deliver(mail);
    }

    echoes(first);
    assertEquals("tls/tcp", ping(bob, "alice").controlAssembly());
  }

  @Test
  void aNodeOfAnotherGridIsRefusedByTheRendezvousAndByItsPeers() throws Exception {
    try (OpenGrid other = new OpenGrid(folder)) {
      assertSays(
          assertThrows(
              IOException.class,
              () -> other.join(other.variables("eve.lyon", grid.rendezvous.address()))),
          "another grid");

      Node eve = other.join(other.variables("eve.lyon", rendezvous.serve(other.authority)));
      assertFails(
          REFUSED, () -> ping(eve, "bob"), "bob.lyon cannot trust eve.lyon", "another grid");
      assertFails(REFUSED, () -> ping(bob, "eve"), "another grid");

      Path audit = folder.resolve("audit");
      Node carl = grid.own(new NodeBuilder(grid.variables("carl.lyon", via)).audit(audit).join());
      assertFails(REFUSED, () -> ping(eve, "carl"), "another grid");
      carl.close();
      String line = Files.readAllLines(audit).getFirst();
      assertTrue(line.matches(".*\"refuse\".*\"from\":\"eve.lyon\".*another grid.*"), line);
    }
  }

  @Test
  void hellosThatCrossOpenOneControlChannel() throws Exception {
    List<Mail> held = new ArrayList<>();
    rendezvous.tamperer =
        mail -> {
          if (held.stream().map(m -> m.from).distinct().count() == 2) {
            return List.of(mail);
          }
          held.add(mail);
          return held.getFirst().from.equals(mail.from) ? List.of() : held;
        };

    CompletableFuture<Connection> there = alice.connectAsync("bob", Node.PING_SERVICE);
    CompletableFuture<Connection> back = bob.connectAsync("alice", Node.PING_SERVICE);
    echoes(there.get());
    echoes(back.get());

    assertEquals(1, rendezvous.seen.stream().filter(mail -> mail.kind() == Mail.WELCOME).count());
  }

  /** Makes a welcome that is right in every way, except for whose ticket signs it. */
  private static Mail forgeWelcome(Mail hello, Ticket signer) throws Exception {
    Fields envelope = Fields.parse(hello.payload);
    byte[] theirs = envelope.bytes(BODY);
    byte[] mine =
        replace(
            theirs,
            Map.of(
                FROM, List.of(hello.to.getBytes(UTF_8)),
                TO, List.of(hello.from.getBytes(UTF_8)),
                CERTIFICATE, signer.credential().encoded()));
    ByteArrayOutputStream signed = new ByteArrayOutputStream();
    signed.writeBytes("weft greeting\0".getBytes(UTF_8));
    signed.writeBytes(
        ByteBuffer.allocate(12).putLong(envelope.number(SESSION)).putInt(theirs.length).array());
    signed.writeBytes(theirs);
    signed.writeBytes(mine);
    byte[] welcome =
        replace(
            hello.payload,
            Map.of(BODY, List.of(mine), SIGNATURE, List.of(signer.sign(signed.toByteArray()))));
    welcome[0] = Mail.WELCOME;
    return new Mail(hello.to, hello.from, welcome);
  }

  private static byte[] replace(byte[] message, Map<Integer, List<byte[]>> changes)
      throws IOException {
    Fields in = Fields.parse(message);
    FieldWriter out = new FieldWriter(in.type());
    for (int tag = 0; tag < 256; tag++) {
      for (byte[] value : changes.getOrDefault(tag, in.all(tag))) {
        out.bytes(tag, value);
      }
    }
    return out.toBytes();
  }
}
