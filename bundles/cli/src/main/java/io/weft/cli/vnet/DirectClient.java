package io.weft.cli.vnet;

import io.weft.Connection;
import io.weft.ProgramPorts;
import io.weft.cli.vnet.DirectMessage.Answer;
import io.weft.cli.vnet.DirectMessage.Offer;
import io.weft.cli.vnet.LanProbe.Route;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** This agent's connection to one other, on which it asks for direct connections. Thread-safe. */
final class DirectClient {
  /** The server waits a while for its own list of the job's parts. */
  private static final Duration OFFER_TIMEOUT = Duration.ofSeconds(15);

  private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(5);

  /** Once one probe has succeeded, those that get no answer are taken to lead nowhere. */
  private static final Duration OTHER_PROBES_WAIT = Duration.ofMillis(200);

  private final ProgramPorts ports;
  private final Connection connection;
  private final Set<Route> routes;
  private final Queue<CompletableFuture<Answer>> waiting = new ConcurrentLinkedQueue<>();

  /** Takes over a connection to {@link DirectMessage#SERVICE}, and probes the peer's addresses. */
  DirectClient(ProgramPorts ports, Connection connection, String job, List<Inet4Address> own)
      throws IOException {
    this.ports = ports;
    this.connection = connection;
    try {
      connection.setReadTimeout(OFFER_TIMEOUT);
      connection.setWriteTimeout(ANSWER_TIMEOUT);
      new DirectMessage.Hello(job, own.stream().map(one -> new TcpEndpoint(one, 0)).toList())
          .send(connection);
      routes = probe(DirectMessage.receive(connection, Offer.class), own);
      new DirectMessage.Probed().send(connection);
      connection.setReadTimeout(Duration.ZERO);
    } catch (IOException e) {
      connection.abort();
      throw e;
    }
    Threads.startVirtual("weft-direct-answers", this::readAnswers);
  }

  private Set<Route> probe(Offer offer, List<Inet4Address> own) throws IOException {
    Set<Route> proved = ConcurrentHashMap.newKeySet();
    CompletableFuture<Boolean> first = new CompletableFuture<>();
    List<CompletableFuture<?>> probes = new ArrayList<>();
    for (TcpEndpoint listener : offer.listeners()) {
      if (ports.isNeighbour(connection, listener.address())) {
        boolean sameHost = own.contains(listener.address());
        probes.add(
            Waits.inBackground(
                "weft-lan-probe",
                () ->
                    proved.add(LanProbe.dial(offer.secret(), listener, sameHost))
                        && first.complete(true)));
      }
    }
    CompletableFuture<?> all = CompletableFuture.allOf(probes.toArray(CompletableFuture[]::new));
    Waits.isDoneBy(CompletableFuture.anyOf(first, all), Deadline.after(OFFER_TIMEOUT));
    Waits.isDoneBy(all, Deadline.after(OTHER_PROBES_WAIT));
    return Set.copyOf(proved);
  }

  /** Returns whether a probe from that address of this host has reached the peer. */
  boolean isReachedFrom(Inet4Address own) {
    return routes.stream().anyMatch(route -> route.caller().equals(own));
  }

  boolean isOnLan() {
    return !routes.isEmpty();
  }

  boolean isOpen() {
    return connection.isOpen();
  }

  /** Returns whether it is worth a {@link #request}, and this node's own rules allow it. */
  boolean mayConnect(Inet4Address own, int port) {
    return isReachedFrom(own) && ports.mayConnectDirectly(connection, port);
  }

  /** Returns the real address to dial, if the peer admits the connection. */
  Optional<TcpEndpoint> request(TcpEndpoint source, int port) {
    CompletableFuture<Answer> answer = new CompletableFuture<>();
    try {
      synchronized (this) {
        waiting.add(answer);
        new DirectMessage.Request(source, port).send(connection);
      }
      Optional<TcpEndpoint> listener =
          Waits.await(answer, Deadline.after(ANSWER_TIMEOUT))
              .listener()
              .filter(one -> one.port() == port)
              .filter(one -> routes.contains(new Route(source.address(), one.address())));
      listener.ifPresent(_ -> ports.recordDirect(connection, port));
      return listener;
    } catch (IOException brokenOrSilent) {
      close();
      return Optional.empty();
    }
  }

  private void readAnswers() {
    try {
      while (true) {
        Answer answer = DirectMessage.receive(connection, Answer.class);
        CompletableFuture<Answer> request = waiting.poll();
        if (request == null) {
          throw new ProtocolException("an answer came with no request");
        }
        request.complete(answer);
      }
    } catch (IOException e) {
      close();
      waiting.forEach(request -> request.completeExceptionally(e));
    }
  }

  void close() {
    connection.abort();
  }
}
