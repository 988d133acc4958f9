package io.weft.rendezvous.relay;

import io.weft.NodeName;
import io.weft.internal.limit.FairShare;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.connection.TaskGroup;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.Directory.Location;
import io.weft.rendezvous.federation.PeerDialer;
import io.weft.rendezvous.federation.PeerLink;
import io.weft.rendezvous.federation.PeerLinks;
import io.weft.rendezvous.federation.PendingRequests;
import io.weft.rendezvous.federation.ServerMessage.CallBack;
import io.weft.rendezvous.federation.ServerMessage.CallFailed;
import io.weft.rendezvous.federation.ServerMessage.CalledBack;
import io.weft.rendezvous.federation.ServerMessage.RelayHop;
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
public final class HopConnector {
  private static final Duration CALL_BACK_TIMEOUT = Duration.ofSeconds(15);
  private static final int CALLS_PER_TICKET = 2048;
  private static final int CALLS_IN_RESERVE = 512;

  /** The outcome of a request to call back. */
  private sealed interface Call {}

  private record Connected(TlsConnection client) implements Call {}

  private record Failed(String reason) implements Call {}

  private final Directory directory;
  private final PeerLinks peers;
  private final TaskGroup tasks;
  private final PendingRequests<Call> awaited = new PendingRequests<>();
  private final FairShare calls = new FairShare(CALLS_PER_TICKET, CALLS_IN_RESERVE);

  public HopConnector(Directory directory, PeerLinks peers, TaskGroup tasks) {
    this.directory = directory;
    this.peers = peers;
    this.tasks = tasks;
  }

  /** Returns the server of a node, if the node is registered at another server. */
  Optional<Long> remoteServerOf(NodeName node) {
    return directory.find(node).map(Location::server).filter(server -> server != directory.self);
  }

  /** Connects to the next hop towards {@code server}, and sends it the relay request. */
  TlsConnection open(long server, RelayHop arrived) throws RefusedException {
    List<PeerLink> links = peers.towards(server, arrived.hops());
    if (links.isEmpty()) {
      throw new RefusedException(PeerLinks.NO_ROUTE);
    }
    RelayHop hop = new RelayHop(arrived.to(), arrived.hops() + 1, arrived.token());
    Optional<PeerDialer> address =
        links.stream().flatMap(link -> link.dialled.stream()).findFirst();
    try {
      return address.isPresent() ? address.get().open(hop) : awaitCall(links.getFirst(), hop);
    } catch (IOException e) {
      throw new RefusedException(
          "no connection could be made with %s, on the way to %s: %s"
              .formatted(links.getFirst(), hop.to(), Text.reason(e)));
    }
  }

  private TlsConnection awaitCall(PeerLink link, RelayHop hop) throws IOException {
    Call call =
        awaited
            .ask(request -> link.offer(new CallBack(request)), CALL_BACK_TIMEOUT, link::isOpen)
            .orElse(new Failed("it did not call back"));
    TlsConnection client =
        switch (call) {
          case Connected connected -> connected.client();
          case Failed failed -> throw new IOException(failed.reason());
        };
    client.send(hop.encode(), Deadline.after(TlsConnection.ANSWER_TIMEOUT));
    return client;
  }

  /** Hands a connection to the thread that requested it, and waits until that thread closes it. */
  public void receive(TlsConnection client, CalledBack call) throws IOException {
    if (!awaited.answer(call.request(), new Connected(client))) {
      throw new IOException("its call back came too late");
    }
    try {
      client.link.released().get();
    } catch (InterruptedException | ExecutionException e) {
      throw new InterruptedIOException("the rendezvous is closing");
    }
  }

  public void receive(CallFailed failure) {
    awaited.answer(failure.request(), new Failed("it cannot call back: " + failure.reason()));
  }

  /** Dials a neighbour that has asked for it, and has {@code server} serve that connection. */
  public void callBack(PeerLink requester, CallBack request, Consumer<TlsConnection> server) {
    if (requester.dialled.isEmpty() || !calls.tryTake(requester.ticket, 1)) {
      requester.offer(new CallFailed(request.request(), "it cannot make more calls"));
    } else {
      tasks.start("call-back", () -> call(requester, request.request()).ifPresent(server));
    }
  }

  private Optional<TlsConnection> call(PeerLink requester, long request) {
    try {
      return Optional.of(requester.dialled.orElseThrow().open(new CalledBack(request)));
    } catch (IOException e) {
      requester.offer(new CallFailed(request, Text.printable(Text.reason(e))));
      return Optional.empty();
    } finally {
      calls.release(requester.ticket, 1);
    }
  }
}
