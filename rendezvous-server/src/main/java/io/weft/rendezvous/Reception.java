package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.Resources;
import io.weft.support.Text;
import io.weft.support.link.ProxiedLink;
import io.weft.support.link.TlsLink;
import io.weft.trust.Credential;
import io.weft.trust.Role;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.security.cert.CertificateException;
import java.time.Instant;
import java.util.concurrent.atomic.LongAdder;
import javax.net.ssl.SSLEngine;

/**
 * Finds out who a new connection is and what it wants, and hands it to the part that serves that.
 */
final class Reception {
  private final Trust trust;
  private final Credential own;
  private final Lobby lobby;
  private final Registry registry;
  private final Relay relay;
  private final Federation federation;
  private final Limits limits;
  private final Log log;
  private final LongAdder refusals = new LongAdder();

  Reception(
      Trust trust,
      Credential own,
      Lobby lobby,
      Registry registry,
      Relay relay,
      Federation federation,
      Limits limits,
      Log log) {
    this.trust = trust;
    this.own = own;
    this.lobby = lobby;
    this.registry = registry;
    this.relay = relay;
    this.federation = federation;
    this.limits = limits;
    this.log = log;
  }

  long refusals() {
    return refusals.sum();
  }

  /** Serves a connection to its end, on a thread that is in the lobby. */
  void serve(Link path, InetSocketAddress from) {
    Deadline deadline = Deadline.after(limits.time(Limit.HANDSHAKE_TIME));
    try {
      serve(authenticate(path, from, deadline), deadline);
    } catch (IOException e) {
      Resources.closeQuietly(path);
      noteStranger(Text.hostPort(from), e);
    } finally {
      lobby.leave();
    }
  }

  private Client authenticate(Link path, InetSocketAddress from, Deadline deadline)
      throws IOException {
    SSLEngine engine = trust.engineForClients();
    TlsLink link = TlsLink.open(new ProxiedLink(path), engine, deadline);
    return new Client(link, trust.peerOf(engine), from);
  }

  private void noteStranger(String from, IOException failure) {
    if (failure.getCause() instanceof CertificateException refused) {
      noteRefusal(from, Text.reason(refused));
    } else if (Text.reason(failure).contains("open files")) {
      // Waiting takes descriptors too, so they may run out here although every accept succeeds.
      lobby.shrink(failure);
    } else {
      Log.debug("dropped " + from + ": " + Text.reason(failure));
    }
  }

  private void serve(Client client, Deadline deadline) {
    try {
      byte[] frame = client.receiveFrame(deadline);
      if (client.credential.role() == Role.NODE) {
        serveNode(client, BootstrapMessage.decode(frame), deadline);
      } else if (lobby.leave()) {
        federation.serve(client, frame);
      }
    } catch (Refusal | ProtocolException e) {
      noteRefusal(client.toString(), Text.reason(e));
      client.refuse(Text.reason(e));
    } catch (IOException e) {
      Log.debug("dropped " + client + ": " + Text.reason(e));
    } finally {
      // One that is no longer open is delivering its last bytes, and closes by itself.
      if (client.link.isOpen()) {
        client.link.close();
      }
    }
  }

  private void serveNode(Client client, BootstrapMessage first, Deadline deadline)
      throws IOException {
    if (!own.serves(client.credential.site())) {
      throw new Refusal("this rendezvous serves only the site " + own.site());
    }
    if (first instanceof BootstrapMessage.Observe) {
      observe(client, deadline);
    } else if (lobby.leave()) {
      dispatch(client, first);
    }
  }

  /** The link then stays in the lobby, within its bounds, while its owner dials from that port. */
  private static void observe(Client client, Deadline deadline) throws IOException {
    client.send(new BootstrapMessage.Observed(client.address, Instant.now()), deadline);
    client.receive(deadline);
  }

  private void dispatch(Client client, BootstrapMessage first) throws IOException {
    Credential credential = client.credential;

    switch (first) {
      case Register register when credential.allows(register.name()) ->
          new Session(client, register, registry, limits, log).run();
      case Register register ->
          throw new Refusal(
              "the ticket does not allow the name %s, only %s.%s"
                  .formatted(register.name(), credential.names(), credential.site()));
      case JoinRelay join -> relay.serve(client, join);
      default -> throw new Refusal("the first message must register a node or join a relay");
    }
  }

  private void noteRefusal(String whom, String reason) {
    refusals.increment();
    log.event("refused " + whom + ": " + reason);
  }
}
