package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.internal.limit.FairShare;
import io.weft.internal.text.Text;
import io.weft.rendezvous.Directory.Found;
import io.weft.rendezvous.PeerMessage.CallBack;
import io.weft.rendezvous.PeerMessage.CallFailed;
import io.weft.rendezvous.PeerMessage.CalledBack;
import io.weft.rendezvous.PeerMessage.Leg;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/**
 * Opens the connection for the next hop of a relayed link. It is dialled in the same direction as
 * the peer link, since only that direction is known to pass the firewalls. So the next server may
 * be asked to call back.
 */
final class Legs {
  private static final Duration CALL_BACK_TIME = Duration.ofSeconds(15);
  private static final int CALLS_PER_TICKET = 2048;
  private static final int CALLS_IN_RESERVE = 512;

  /** The outcome of a request to call back. */
  private sealed interface Call {}

  private record Connected(Client client) implements Call {}

  private record Failed(String reason) implements Call {}

  private final Directory directory;
  private final Peers peers;
  private final Tasks tasks;
  private final Requests<Call> awaited = new Requests<>();
  private final FairShare calls = new FairShare(CALLS_PER_TICKET, CALLS_IN_RESERVE);

  Legs(Directory directory, Peers peers, Tasks tasks) {
    this.directory = directory;
    this.peers = peers;
    this.tasks = tasks;
  }

  /** Returns the server of a node, if the node is registered at another server. */
  Optional<Long> elsewhere(NodeName node) {
    return directory.find(node).map(Found::server).filter(server -> server != directory.self);
  }

  /** Connects to the next hop towards {@code server}, and sends it the relay request. */
  Client open(long server, Leg arrived) throws Refusal {
    List<PeerLink> links = peers.towards(server, arrived.hops());
    if (links.isEmpty()) {
      throw new Refusal(Peers.NO_WAY);
    }
    Leg leg = new Leg(arrived.to(), arrived.hops() + 1, arrived.token());
    Optional<PeerAddress> address =
        links.stream().flatMap(link -> link.dialled.stream()).findFirst();
    try {
      return address.isPresent() ? address.get().open(leg) : awaitCall(links.getFirst(), leg);
    } catch (IOException e) {
      throw new Refusal(
          "no connection could be made with %s, on the way to %s: %s"
              .formatted(links.getFirst(), leg.to(), Text.reason(e)));
    }
  }

  private Client awaitCall(PeerLink link, Leg leg) throws IOException {
    Call call =
        awaited
            .ask(request -> link.offer(new CallBack(request)), CALL_BACK_TIME, link::isOpen)
            .orElse(new Failed("it did not call back"));
    Client client =
        switch (call) {
          case Connected connected -> connected.client();
          case Failed failed -> throw new IOException(failed.reason());
        };
    client.send(leg.encode(), Deadline.after(Client.ANSWER_TIME));
    return client;
  }

  /** Hands a connection to the thread that requested it, and waits until that thread closes it. */
  void receive(Client client, CalledBack call) throws IOException {
    if (!awaited.answer(call.request(), new Connected(client))) {
      throw new IOException("its call back came too late");
    }
    try {
      client.link.released().get();
    } catch (InterruptedException | ExecutionException e) {
      throw new InterruptedIOException("the rendezvous is closing");
    }
  }

  void receive(CallFailed failure) {
    awaited.answer(failure.request(), new Failed("it cannot call back: " + failure.reason()));
  }

  /** Dials a neighbour that has asked for it, and has {@code server} serve that connection. */
  void callBack(PeerLink asker, CallBack request, Consumer<Client> server) {
    if (asker.dialled.isEmpty() || !calls.tryTake(asker.ticket, 1)) {
      asker.offer(new CallFailed(request.request(), "it cannot make more calls"));
    } else {
      tasks.start("call-back", () -> call(asker, request.request()).ifPresent(server));
    }
  }

  private Optional<Client> call(PeerLink asker, long request) {
    try {
      return Optional.of(asker.dialled.orElseThrow().open(new CalledBack(request)));
    } catch (IOException e) {
      asker.offer(new CallFailed(request, Text.printable(Text.reason(e))));
      return Optional.empty();
    } finally {
      calls.release(asker.ticket, 1);
    }
  }
}
