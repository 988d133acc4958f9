package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.TlsLink;
import io.weft.trust.Credential;
import io.weft.trust.Keyring;
import io.weft.trust.Role;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.cert.CertificateException;
import java.time.Instant;
import javax.net.ssl.SSLEngine;

/**
 * Finds out who a new connection is and what it wants, and hands it to the part that serves that.
 */
final class Reception {
  private final Keyring keyring;
  private final Bans bans;
  private final Clients clients;
  private final Lobby lobby;
  private final Registry registry;
  private final Relay relay;
  private final Federation federation;
  private final Limits limits;
  private final Log log;
  private final Refusals refusals;

  Reception(
      Keyring keyring,
      Bans bans,
      Clients clients,
      Lobby lobby,
      Registry registry,
      Relay relay,
      Federation federation,
      Refusals refusals,
      Limits limits,
      Log log) {
    this.keyring = keyring;
    this.bans = bans;
    this.clients = clients;
    this.lobby = lobby;
    this.registry = registry;
    this.relay = relay;
    this.federation = federation;
    this.refusals = refusals;
    this.limits = limits;
    this.log = log;
  }

  /** Serves a connection to its end, on a thread that is in the lobby. */
  void serve(Link path, InetSocketAddress from) {
    Deadline deadline = Deadline.after(limits.time(Limit.HANDSHAKE_TIME));
    try {
      Trust trust = keyring.trust();
      Client client = authenticate(trust, path, from, deadline);
      refusals.attend(client, () -> serve(client, trust.ticket().credential(), deadline));
    } catch (IOException e) {
      Resources.closeQuietly(path);
      noteStranger(Text.hostPort(from), e);
    }
  }

  private static Client authenticate(
      Trust trust, Link path, InetSocketAddress from, Deadline deadline) throws IOException {
    SSLEngine engine = trust.engineForClients();
    TlsLink link = TlsLink.open(path, engine, deadline);
    return new Client(link, trust.peerOf(engine), from);
  }

  private void noteStranger(String from, IOException failure) {
    if (failure.getCause() instanceof CertificateException refused) {
      refusals.note(from, Text.reason(refused));
    } else if (Text.reason(failure).contains("open files")) {
      // Waiting takes descriptors too, so they may run out here although every accept succeeds.
      lobby.shrink(failure);
    } else {
      Log.debug("dropped " + from + ": " + Text.reason(failure));
    }
  }

  /** Serves a client to which this server has shown {@code own}. */
  private void serve(Client client, Credential own, Deadline deadline) throws IOException {
    byte[] frame = client.receiveFrame(deadline);
    BootstrapMessage first = BootstrapMessage.decode(frame);
    if (first instanceof BootstrapMessage.Identify identify) {
      client.secret = identify.secret();
      frame = client.receiveFrame(deadline);
      first = BootstrapMessage.decode(frame);
    }
    if (first instanceof BootstrapMessage.ListRevocations) {
      client.offerLast(bans.listsForNodes());
      client.link.finish();
      return;
    }
    if (first instanceof BootstrapMessage.Revoked revoked) {
      client.send(bans.publish(revoked.list()), deadline);
      client.link.finish();
      return;
    }
    try {
      bans.admit(client);
      if (client.credential.role() == Role.NODE) {
        serveNode(client, own, first, deadline);
      } else if (lobby.leave()) {
        federation.serve(client, frame);
      }
    } catch (Refusal e) {
      if (first instanceof Register && bans.whyRevoked(client).isPresent()) {
        // With the list, nodes that share the ticket close their connections with each other too.
        client.offerLast(bans.listsForNodes());
      }
      throw e;
    }
  }

  private void serveNode(Client client, Credential own, BootstrapMessage first, Deadline deadline)
      throws IOException {
    if (!own.serves(client.credential.site())) {
      throw new Refusal("this rendezvous serves only the site " + own.site());
    }
    if (first instanceof BootstrapMessage.Observe) {
      observe(client, deadline);
    } else if (lobby.leave()) {
      dispatch(client, own, first);
    }
  }

  /** The link then stays in the lobby, within its bounds, while its owner dials from that port. */
  private static void observe(Client client, Deadline deadline) throws IOException {
    client.send(new BootstrapMessage.Observed(client.address, Instant.now()), deadline);
    client.receive(deadline);
  }

  private void dispatch(Client client, Credential own, BootstrapMessage first) throws IOException {
    Credential credential = client.credential;

    switch (first) {
      case Register register when credential.allows(register.name()) ->
          new Session(
                  client,
                  register,
                  registry,
                  new SessionTickets(client, register, own, keyring, bans, clients),
                  limits,
                  log)
              .run();
      case Register register ->
          throw new Refusal(
              "the ticket does not allow the name %s, only %s.%s"
                  .formatted(register.name(), credential.names(), credential.site()));
      case JoinRelay join -> {
        clients.relayed(client);
        relay.serve(client, join);
      }
      default -> throw new Refusal("the first message must register a node or join a relay");
    }
  }
}
