package io.weft.rendezvous.session;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.bootstrap.Bytes;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.ConnectionRegistry;
import io.weft.rendezvous.connection.RefusalHandler;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.rendezvous.relay.Relay;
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

/** Authenticates a new connection, and hands it to the service for its first request. */
public record ConnectionDispatcher(
    Keyring keyring,
    RevocationService revocations,
    ConnectionRegistry connections,
    PendingHandshakes handshakes,
    NodeSessions nodeSessions,
    Relay relay,
    ServerSessions serverSessions,
    RefusalHandler refusals,
    Duration handshakeTimeout) {
  /** Serves a connection until it ends. The calling thread starts as a pending handshake. */
  public void serve(Link link, InetSocketAddress from) {
    Deadline deadline = Deadline.after(handshakeTimeout);
    try {
      Trust trust = keyring.trust();
      TlsConnection client = TlsConnection.accept(link, from, trust, deadline);
      refusals.serve(client, () -> serve(client, trust.ticket().credential(), deadline));
    } catch (IOException e) {
      Resources.closeQuietly(link);
      if (e.getCause() instanceof CertificateException refused) {
        refusals.refuseUnauthenticated(Text.hostPort(from), Text.reason(refused));
      } else {
        LOG.debug("dropped " + Text.hostPort(from) + ": " + Text.reason(e));
      }
    }
  }

  /** Serves a client to which this server has presented the credential {@code own}. */
  private void serve(TlsConnection client, Credential own, Deadline deadline) throws IOException {
    byte[] frame = client.receiveFrame(deadline);
    BootstrapMessage first = BootstrapMessage.decode(frame);
    Bytes secret = Bytes.EMPTY;
    if (first instanceof BootstrapMessage.Identify identify) {
      secret = identify.secret();
      frame = client.receiveFrame(deadline);
      first = BootstrapMessage.decode(frame);
    }
    if (first instanceof BootstrapMessage.ListRevocations) {
      client.sendFinal(revocations.listsForNodes());
      client.link.finish();
      return;
    }
    if (first instanceof BootstrapMessage.Revoked revoked) {
      client.send(revocations.publish(revoked.list()), deadline);
      client.link.finish();
      return;
    }
    try {
      connections.admit(client, secret);
      if (client.credential().role() == Role.NODE) {
        serveNode(client, own, first, deadline);
      } else if (handshakes.complete()) {
        serverSessions.serve(client, frame);
      }
    } catch (RefusedException e) {
      if (first instanceof Register && connections.whyRevoked(client).isPresent()) {
        // With the list, nodes that share the ticket close their connections with each other too.
        client.sendFinal(revocations.listsForNodes());
      }
      throw e;
    }
  }

  private void serveNode(
      TlsConnection client, Credential own, BootstrapMessage first, Deadline deadline)
      throws IOException {
    if (!own.serves(client.credential().site())) {
      throw new RefusedException("this rendezvous serves only the site " + own.site());
    }
    if (first instanceof BootstrapMessage.Observe) {
      observe(client, deadline);
    } else if (handshakes.complete()) {
      dispatch(client, own, first);
    }
  }

  /** The connection stays a pending handshake while the node dials from the same port. */
  private static void observe(TlsConnection client, Deadline deadline) throws IOException {
    client.send(new BootstrapMessage.Observed(client.address, Instant.now()), deadline);
    client.receive(deadline);
  }

  private void dispatch(TlsConnection client, Credential own, BootstrapMessage first)
      throws IOException {
    Credential credential = client.credential();

    switch (first) {
      case Register register when credential.allows(register.name()) ->
          nodeSessions.serve(client, register, own);
      case Register register ->
          throw new RefusedException(
              "the ticket does not allow the name %s, only %s.%s"
                  .formatted(register.name(), credential.names(), credential.site()));
      case JoinRelay join -> {
        connections.relayed(client);
        relay.serve(client, join);
      }
      default ->
          throw new RefusedException("the first message must register a node or join a relay");
    }
  }
}
