package io.weft.rendezvous.session;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.EventLog;
import io.weft.rendezvous.connection.RefusalHandler;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.PeerDialer;
import io.weft.rendezvous.federation.PeerLink;
import io.weft.rendezvous.federation.PeerLinks;
import io.weft.rendezvous.federation.ServerMessage;
import io.weft.rendezvous.federation.ServerMessage.CallBack;
import io.weft.rendezvous.federation.ServerMessage.CallFailed;
import io.weft.rendezvous.federation.ServerMessage.CalledBack;
import io.weft.rendezvous.federation.ServerMessage.Hello;
import io.weft.rendezvous.federation.ServerMessage.NodeMessage;
import io.weft.rendezvous.federation.ServerMessage.Probe;
import io.weft.rendezvous.federation.ServerMessage.ProbeResult;
import io.weft.rendezvous.federation.ServerMessage.RelayHop;
import io.weft.rendezvous.federation.ServerMessageCodec;
import io.weft.rendezvous.federation.UpdateVerifier;
import io.weft.rendezvous.registry.MessageRouter;
import io.weft.rendezvous.registry.NameConflicts;
import io.weft.rendezvous.relay.HopConnector;
import io.weft.rendezvous.relay.Relay;
import io.weft.rendezvous.status.ReportPoller;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.util.Optional;

/** Serves connections with other servers, and dispatches each message to its handler. */
public record ServerSessions(
    Directory directory,
    UpdateVerifier verifier,
    PeerLinks peers,
    MessageRouter router,
    NameConflicts conflicts,
    HopConnector hops,
    Relay relay,
    ReportPoller poller,
    RefusalHandler refusals,
    RevocationService revocations,
    EventLog log) {
  Hello hello() {
    return new Hello(directory.self, directory.versions());
  }

  /** Serves a connection that has presented the ticket of a rendezvous, until it ends. */
  public void serve(TlsConnection client, byte[] first) throws IOException {
    switch (ServerMessageCodec.decode(first)) {
      case Hello theirs -> {
        client.send(hello().encode(), Deadline.after(TlsConnection.ANSWER_TIMEOUT));
        if (!Threads.callOnPlatformThread(
            "weft-rendezvous-peer-read", () -> link(client, theirs, Optional.empty()))) {
          client.link.finish();
        }
      }
      case RelayHop hop -> relay.serve(client, hop);
      case CalledBack call -> hops.receive(client, call);
      default ->
          throw new RefusedException(
              "this is the ticket of a rendezvous; a node needs one from `weft invite`");
    }
  }

  /** Serves a peer link to its end, or returns false at once if it leads back to this server. */
  boolean link(TlsConnection client, Hello theirs, Optional<PeerDialer> dialled)
      throws RefusedException {
    if (theirs.server() == directory.self) {
      dialled.ifPresent(peers::forget);
      return false;
    }
    PeerLink link = new PeerLink(client, theirs, dialled, directory);
    peers.add(link);
    revocations.listsForServers().forEach(link::offerOrClose);
    conflicts.startChecks();
    log.linked(client);
    try {
      link.run(verifier, this::receive);
    } catch (IOException e) {
      log.unlinked(client, Text.reason(e));
    } finally {
      peers.remove(link);
    }
    return true;
  }

  private void receive(PeerLink from, ServerMessage message) throws IOException {
    switch (message) {
      case NodeMessage forwarded -> router.forward(from, forwarded);
      case Probe probe -> conflicts.receive(from, probe, verifier);
      case ProbeResult result -> conflicts.receive(from, result);
      case CallBack request -> hops.callBack(from, request, this::serveCall);
      case CallFailed failure -> hops.receive(failure);
      case ServerMessage.Revoked revoked ->
          revocations.receive(revoked.list(), revoked.confirmed());
      case ServerMessage.StatusMessage status -> poller.route(status);
      default -> {}
    }
  }

  private void serveCall(TlsConnection client) {
    refusals.serve(
        client,
        () -> serve(client, client.receiveFrame(Deadline.after(TlsConnection.ANSWER_TIMEOUT))));
  }
}
