package io.weft.rendezvous;

import io.weft.internal.text.Text;
import io.weft.rendezvous.PeerMessage.CallBack;
import io.weft.rendezvous.PeerMessage.CallFailed;
import io.weft.rendezvous.PeerMessage.CalledBack;
import io.weft.rendezvous.PeerMessage.Hello;
import io.weft.rendezvous.PeerMessage.Leg;
import io.weft.rendezvous.PeerMessage.Mail;
import io.weft.rendezvous.PeerMessage.Probe;
import io.weft.rendezvous.PeerMessage.Verdict;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.util.Optional;

/** Serves connections with other servers, and dispatches each message to its handler. */
record Federation(
    Directory directory,
    NewsVerifier verifier,
    Peers peers,
    Post post,
    Rivals rivals,
    Legs legs,
    Relay relay,
    Inquiries inquiries,
    Refusals refusals,
    Bans bans,
    EventLog log) {
  Hello hello() {
    return new Hello(directory.self, directory.versions());
  }

  /** Serves a connection that has presented the ticket of a rendezvous, until it ends. */
  void serve(Client client, byte[] first) throws IOException {
    switch (PeerCodec.decode(first)) {
      case Hello theirs -> {
        client.send(hello().encode(), Deadline.after(Client.ANSWER_TIME));
        if (!link(client, theirs, Optional.empty())) {
          client.link.finish();
        }
      }
      case Leg leg -> relay.serve(client, leg);
      case CalledBack call -> legs.receive(client, call);
      default ->
          throw new Refusal(
              "this is the ticket of a rendezvous; a node needs one from `weft invite`");
    }
  }

  /** Serves a peer link to its end, or returns false at once if it leads back to this server. */
  boolean link(Client client, Hello theirs, Optional<PeerAddress> dialled) throws Refusal {
    if (theirs.server() == directory.self) {
      dialled.ifPresent(peers::forget);
      return false;
    }
    PeerLink link = new PeerLink(client, theirs, dialled, directory);
    peers.add(link);
    bans.listsForServers().forEach(link::insist);
    rivals.startReviews();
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

  private void receive(PeerLink from, PeerMessage message) throws IOException {
    switch (message) {
      case Mail mail -> post.forward(from, mail);
      case Probe probe -> rivals.receive(from, probe, verifier);
      case Verdict verdict -> rivals.receive(from, verdict);
      case CallBack request -> legs.callBack(from, request, this::serveCall);
      case CallFailed failure -> legs.receive(failure);
      case PeerMessage.Revoked revoked -> bans.overhear(revoked.list(), revoked.confirmed());
      case PeerMessage.Observation observation -> inquiries.route(observation);
      default -> {}
    }
  }

  private void serveCall(Client client) {
    refusals.attend(
        client, () -> serve(client, client.receiveFrame(Deadline.after(Client.ANSWER_TIME))));
  }
}
