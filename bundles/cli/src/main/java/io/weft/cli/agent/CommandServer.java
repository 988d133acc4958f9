package io.weft.cli.agent;

import static io.weft.cli.agent.AgentProtocol.AGENT_ID;
import static io.weft.cli.agent.AgentProtocol.CONNECT;
import static io.weft.cli.agent.AgentProtocol.FLAG;
import static io.weft.cli.agent.AgentProtocol.HELLO;
import static io.weft.cli.agent.AgentProtocol.NODE;
import static io.weft.cli.agent.AgentProtocol.NUMBER;
import static io.weft.cli.agent.AgentProtocol.OUTPUT;
import static io.weft.cli.agent.AgentProtocol.OWNER;
import static io.weft.cli.agent.AgentProtocol.SERVICE;
import static io.weft.cli.agent.AgentProtocol.TEXT;
import static io.weft.cli.agent.AgentProtocol.VALUES;
import static io.weft.cli.agent.AgentProtocol.VARIABLES;
import static io.weft.cli.agent.AgentProtocol.VERSION;
import static io.weft.cli.agent.AgentProtocol.WELCOME;

import io.weft.ConnectOptions;
import io.weft.Node;
import io.weft.ServiceListing;
import io.weft.internal.lifecycle.Resources;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** Answers the requests of {@link AgentConnector}, one on each local connection. */
final class CommandServer implements Closeable {
  private final Node node;
  private final AgentSettings settings;
  private final Function<String, Optional<String>> knownLabels;

  /** Tells this agent from a later one on the same socket, whose settings may differ. */
  private final long instance = ThreadLocalRandom.current().nextLong();

  private final AtomicLong lastId = new AtomicLong(instance);
  private final Map<Long, ConnectionRelay> relays = new ConcurrentHashMap<>();
  private volatile boolean closed;

  CommandServer(Node node, AgentSettings settings, Function<String, Optional<String>> knownLabels) {
    this.node = node;
    this.settings = settings;
    this.knownLabels = knownLabels;
  }

  void serve(SocketChannel socket) throws IOException {
    try (AgentChannel channel = new AgentChannel(socket)) {
      try {
        answer(channel, channel.receiveSoon());
      } catch (IOException | IllegalArgumentException e) {
        channel.sendQuietly(AgentProtocol.failed(e));
      }
    }
  }

  private void answer(AgentChannel channel, Fields request) throws IOException {
    if (request.type() != HELLO && request.number(AGENT_ID) != instance) {
      throw new IOException("the agent has been restarted: run the command again");
    }
    switch (request.type()) {
      case HELLO -> greet(channel, request);
      case CONNECT -> connect(channel, request);
      case AgentProtocol.RESOLVE -> {
        FieldWriter found = new FieldWriter(AgentProtocol.DONE);
        resolve(request.text(NODE)).ifPresent(name -> found.text(NODE, name));
        channel.send(found);
      }

      case AgentProtocol.SERVICES -> listServices(channel, request);
      default -> throw AgentProtocol.unexpected(request);
    }
  }

  private Optional<String> resolve(String word) throws IOException {
    Optional<String> known = knownLabels.apply(word);
    return known.isPresent() ? known : Connector.of(node).resolve(word);
  }

  private void greet(AgentChannel channel, Fields hello) throws IOException {
    if (hello.number(NUMBER) != VERSION) {
      throw new IOException("it runs another version of Weft");
    }
    FieldWriter question = new FieldWriter(VARIABLES);
    settings.variables().forEach(name -> question.text(TEXT, name));
    channel.send(question);
    Map<String, String> variables =
        AgentProtocol.variables(AgentProtocol.expect(VALUES, channel.receiveSoon()));
    Path folder = Path.of(hello.text(TEXT));
    if (hello.has(FLAG)) {
      settings.checkGiven(variables, folder);
    } else {
      settings.checkAll(variables, folder);
    }
    channel.send(
        new FieldWriter(WELCOME)
            .number(AGENT_ID, instance)
            .text(NODE, node.name())
            .text(OWNER, node.owner()));
  }

  private void connect(AgentChannel channel, Fields request) throws IOException {
    ConnectOptions options = AgentProtocol.options(request);
    long id = lastId.incrementAndGet();
    ConnectionRelay relay = new ConnectionRelay(channel, id);
    relays.put(id, relay);
    try {
      if (closed) {
        throw new IOException(ConnectionRelay.STOPPED);
      }
      relay.run(node.connectAsync(request.text(NODE), request.text(SERVICE), options));
    } finally {
      relays.remove(id);
    }
  }

  /** Sends a message for each service, since a listing may be longer than any one message. */
  private void listServices(AgentChannel channel, Fields request) throws IOException {
    Map<String, List<String>> byNode;
    if (request.has(NODE)) {
      byNode = Map.of(request.text(NODE), node.services(request.text(NODE)));
    } else {
      ServiceListing listing = node.services(Duration.ofNanos(request.number(NUMBER)));
      byNode = new HashMap<>(listing.byNode());
      // A command that joined by itself would see the agent as one more node.
      byNode.put(node.name(), node.services(node.name()));
      for (Map.Entry<String, String> silent : listing.unanswered().entrySet()) {
        channel.send(AgentProtocol.text(OUTPUT, silent.getValue()).text(NODE, silent.getKey()));
      }
    }
    for (Map.Entry<String, List<String>> peer : byNode.entrySet()) {
      channel.send(new FieldWriter(OUTPUT).text(NODE, peer.getKey()));
      for (String service : peer.getValue()) {
        channel.send(new FieldWriter(OUTPUT).text(NODE, peer.getKey()).text(SERVICE, service));
      }
    }
    channel.send(new FieldWriter(AgentProtocol.DONE));
  }

  /** Gives a data socket to the connection whose ID it sends. */
  void attach(SocketChannel socket) throws IOException {
    ConnectionRelay relay = relays.get(AgentSocket.read(socket, Long.BYTES).getLong());
    if (relay == null || !relay.attach(socket)) {
      socket.close();
    }
  }

  /** Breaks the connections that commands have open, and waits for those that they have closed. */
  @Override
  public void close() throws IOException {
    closed = true;
    Resources.closeAll(List.copyOf(relays.values()));
  }
}
