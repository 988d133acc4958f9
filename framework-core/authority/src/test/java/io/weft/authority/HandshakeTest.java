package io.weft.authority;

import static io.weft.authority.Fixtures.DAY;
import static io.weft.authority.Fixtures.assertFails;
import static io.weft.authority.Fixtures.nodes;
import static io.weft.authority.Fixtures.ticket;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.trust.Grant;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.Test;

class HandshakeTest {
  private final Instant now = Instant.now();
  private final Instant end = now.plus(DAY);
  private final Issuer root = Issuer.root(now, end);
  private final Issuer lyon = root.issue(nodes("lyon", "*"), now, end);
  private final Ticket a = ticket(root, lyon);
  private final Ticket b = ticket(root, lyon.issue(nodes("lyon", "b"), now, end), lyon);
  private final Ticket server =
      ticket(root, root.issue(new Grant(Role.RENDEZVOUS, "*", "*"), now, end));

  HandshakeTest() throws GeneralSecurityException {}

  @Test
  void peersMeetOverTls13WithAes128() throws SSLException {
    Trust trust = new Trust(a);
    SSLEngine client = trust.engineToPeer(true, b.credential());
    assertThrows(SSLPeerUnverifiedException.class, () -> trust.peerOf(client));
    shake(client, new Trust(b).engineToPeer(false, a.credential()));
    assertEquals("TLSv1.3", client.getSession().getProtocol());
    assertEquals("TLS_AES_128_GCM_SHA256", client.getSession().getCipherSuite());
    assertEquals(b.credential(), trust.peerOf(client));
  }

  @Test
  void theServerSendsNoSessionTicket() throws SSLException {
    assertEquals(0, shake(new Trust(a).engineToRendezvous(), new Trust(server).engineForClients()));
  }

  @Test
  void sessionsDoNotPileUp() throws SSLException {
    Trust mine = new Trust(a);
    SSLEngine client = null;
    for (int i = 0; i < 3; i++) {
      client = mine.engineToPeer(true, b.credential());
      shake(client, new Trust(b).engineToPeer(false, a.credential()));
    }
    assertEquals(1, Collections.list(client.getSession().getSessionContext().getIds()).size());
  }

  @Test
  void eitherEndRefusesAnotherMemberThanTheExpectedOne() {
    assertRefused(
        new Trust(a).engineToPeer(true, b.credential()),
        new Trust(a).engineToPeer(false, a.credential()),
        "does not show the expected");
    assertRefused(
        new Trust(a).engineToPeer(true, a.credential()),
        new Trust(a).engineToPeer(false, b.credential()),
        "does not show the expected");
  }

  @Test
  void aNodesTicketCannotServeAsARendezvous() {
    assertRefused(
        new Trust(a).engineToRendezvous(), new Trust(b).engineForClients(), "not a rendezvous");
  }

  @Test
  void aRendezvousOfAnotherGridIsRefused() {
    Trust foreign = new Trust(Authority.create(Fixtures.HERE).rendezvousTicket());
    assertRefused(new Trust(a).engineToRendezvous(), foreign.engineForClients(), "another grid");
  }

  @Test
  void aPeerThatWasAcceptedIsRefusedOnceItHasExpired() throws SSLException {
    AtomicReference<Instant> clock = new AtomicReference<>(now);
    Trust mine = new Trust(a, clock::get);
    Trust theirs = new Trust(b);
    shake(mine.engineToPeer(true, b.credential()), theirs.engineToPeer(false, a.credential()));
    clock.set(end.plusSeconds(1));
    assertRefused(
        mine.engineToPeer(true, b.credential()),
        theirs.engineToPeer(false, a.credential()),
        "has expired");
    assertRefused(
        theirs.engineToPeer(true, a.credential()), mine.engineForClients(), "has expired");
  }

  private static void assertRefused(SSLEngine client, SSLEngine server, String phrase) {
    assertFails(SSLException.class, () -> shake(client, server), phrase);
  }

  /** Shakes hands in memory, and returns how many bytes the server sent after the client's last. */
  private static int shake(SSLEngine client, SSLEngine server) throws SSLException {
    ByteBuffer up = ByteBuffer.allocate(1 << 16);
    ByteBuffer down = ByteBuffer.allocate(1 << 16);
    client.beginHandshake();
    server.beginHandshake();
    for (int flight = 0; flight < 2; flight++) {
      advance(client, down, up);
      advance(server, up, down);
    }
    assertEquals(SSLEngineResult.HandshakeStatus.NOT_HANDSHAKING, server.getHandshakeStatus());
    server.wrap(ByteBuffer.allocate(0), down);
    return down.position();
  }

  private static void advance(SSLEngine engine, ByteBuffer in, ByteBuffer out) throws SSLException {
    in.flip();
    for (boolean more = true; more; ) {
      switch (engine.getHandshakeStatus()) {
        case NEED_TASK -> engine.getDelegatedTask().run();
        case NEED_WRAP -> engine.wrap(ByteBuffer.allocate(0), out);
        default ->
            more =
                in.hasRemaining()
                    && engine.unwrap(in, ByteBuffer.allocate(1 << 15)).bytesConsumed() > 0;
      }
    }
    in.compact();
  }
}
