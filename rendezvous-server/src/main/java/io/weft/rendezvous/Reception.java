package io.weft.rendezvous;

import static io.weft.rendezvous.ServerLog.LOG;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.bootstrap.Bytes;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.trust.Credential;
import io.weft.trust.Keyring;
import io.weft.trust.Role;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.time.Instant;

/**
 * Authenticates a new connection, reads its first request, and hands it to the service for that
 * request.
 */
record Reception(
    Keyring keyring,
    Bans bans,
    Clients clients,
    Lobby lobby,
    NodeService nodes,
    Relay relay,
    Federation federation,
    Refusals refusals,
    Duration handshakeTimeout) {
  /** Serves a connection until it ends. The calling thread starts as a pending handshake. */
  void serve(Link path, InetSocketAddress from) {
    Deadline deadline = Deadline.after(handshakeTimeout);
    try {
      Trust trust = keyring.trust();
      Client client = Client.accept(path, from, trust, deadline);
      refusals.attend(client, () -> serve(client, trust.ticket().credential(), deadline));
    } catch (IOException e) {
      Resources.closeQuietly(path);
      if (e.getCause() instanceof CertificateException refused) {
        refusals.note(Text.hostPort(from), Text.reason(refused));
      } else {
        LOG.debug("dropped " + Text.hostPort(from) + ": " + Text.reason(e));
      }
    }
  }

  /** Serves a client to which this server has presented the credential {@code own}. */
  private void serve(Client client, Credential own, Deadline deadline) throws IOException {
    byte[] frame = client.receiveFrame(deadline);
    BootstrapMessage first = BootstrapMessage.decode(frame);
    Bytes secret = Bytes.EMPTY;
    if (first instanceof BootstrapMessage.Identify identify) {
      secret = identify.secret();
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
      clients.admit(client, secret);
      if (client.credential().role() == Role.NODE) {
        serveNode(client, own, first, deadline);
      } else if (lobby.leave()) {
        federation.serve(client, frame);
      }
    } catch (Refusal e) {
      if (first instanceof Register && clients.whyRevoked(client).isPresent()) {
        // With the list, nodes that share the ticket close their connections with each other too.
        client.offerLast(bans.listsForNodes());
      }
      throw e;
    }
  }

  private void serveNode(Client client, Credential own, BootstrapMessage first, Deadline deadline)
      throws IOException {
    if (!own.serves(client.credential().site())) {
      throw new Refusal("this rendezvous serves only the site " + own.site());
    }
    if (first instanceof BootstrapMessage.Observe) {
      observe(client, deadline);
    } else if (lobby.leave()) {
      dispatch(client, own, first);
    }
  }

  /**
   * The connection stays a pending handshake, within those limits, while the node dials from its
   * port.
   */
  private static void observe(Client client, Deadline deadline) throws IOException {
    client.send(new BootstrapMessage.Observed(client.address, Instant.now()), deadline);
    client.receive(deadline);
  }

  private void dispatch(Client client, Credential own, BootstrapMessage first) throws IOException {
    Credential credential = client.credential();

    switch (first) {
      case Register register when credential.allows(register.name()) ->
          nodes.serve(client, register, own);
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
