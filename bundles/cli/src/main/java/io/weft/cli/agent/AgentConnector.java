package io.weft.cli.agent;

import static io.weft.cli.agent.AgentProtocol.AGENT_ID;
import static io.weft.cli.agent.AgentProtocol.COMMAND_SOCKET;
import static io.weft.cli.agent.AgentProtocol.CONNECT;
import static io.weft.cli.agent.AgentProtocol.CONNECTED;
import static io.weft.cli.agent.AgentProtocol.FLAG;
import static io.weft.cli.agent.AgentProtocol.HELLO;
import static io.weft.cli.agent.AgentProtocol.NODE;
import static io.weft.cli.agent.AgentProtocol.NUMBER;
import static io.weft.cli.agent.AgentProtocol.OWNER;
import static io.weft.cli.agent.AgentProtocol.SERVICE;
import static io.weft.cli.agent.AgentProtocol.TEXT;
import static io.weft.cli.agent.AgentProtocol.VALUES;
import static io.weft.cli.agent.AgentProtocol.VARIABLES;
import static io.weft.cli.agent.AgentProtocol.VERSION;
import static io.weft.cli.agent.AgentProtocol.WELCOME;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.NodeConfig;
import io.weft.ServiceListing;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** A connector on a running agent. It needs no framework, and does not read the ticket. */
public final class AgentConnector implements Connector {
  private final Path folder;
  private final Duration wait;
  private final long instance;
  private final String name;
  private final String owner;
  private final List<Closeable> connections = new CopyOnWriteArrayList<>();

  private AgentConnector(Path folder, Duration wait, Fields welcome) throws IOException {
    this.folder = folder;
    this.wait = wait;
    this.instance = welcome.number(AGENT_ID);
    this.name = welcome.text(NODE);
    this.owner = welcome.text(OWNER);
  }

  /** Tells cheaply whether {@link #find} is likely to find an agent. */
  public static boolean isLikely(NodeConfig config) {
    return !runFolder(config).isEmpty()
        || Files.exists(AgentFolders.of(config).usual().resolve(Agent.SOCKET));
  }

  private static String runFolder(NodeConfig config) {
    return config.environment().getOrDefault(Agent.RUN_VARIABLE, "");
  }

  /**
   * Looks for an agent with these settings: that of {@code weft run}, then that of {@code weft up}.
   *
   * @param notes is told which agent is used, or why none is
   */
  public static Optional<Connector> find(NodeConfig config, Consumer<String> notes) {
    if (!runFolder(config).isEmpty()) {
      try {
        return Optional.of(using(greet(Path.of(runFolder(config)), config, true), notes));
      } catch (IOException | IllegalArgumentException e) {
        notes.accept("not using the agent of 'weft run': " + Text.reason(e));
      }
    }
    try {
      Optional<Path> folder = AgentFolders.of(config).running();
      if (folder.isPresent()) {
        return Optional.of(using(greet(folder.get(), config, false), notes));
      }
      notes.accept("not using an agent: none is running");
    } catch (IOException | IllegalArgumentException e) {
      notes.accept("not using the agent: " + Text.reason(e));
    }
    return Optional.empty();
  }

  private static Connector using(AgentConnector agent, Consumer<String> notes) {
    notes.accept("using the agent " + agent.name);
    return agent;
  }

  /**
   * Has the agent in a folder compare its settings with these, and throws the first difference.
   *
   * @param onlyGiven whether what the command does not set itself is as the agent has it
   */
  static AgentConnector greet(Path folder, NodeConfig config, boolean onlyGiven)
      throws IOException {
    try (AgentChannel channel = AgentChannel.dial(folder, COMMAND_SOCKET)) {
      channel.send(
          AgentProtocol.text(HELLO, Path.of("").toAbsolutePath().toString())
              .number(NUMBER, VERSION)
              .flag(FLAG, onlyGiven));
      List<String> needed = AgentProtocol.expect(VARIABLES, channel.receiveSoon()).texts(TEXT);
      Map<String, String> values = new HashMap<>(config.environment());
      values.keySet().retainAll(needed);
      channel.send(AgentProtocol.putVariables(new FieldWriter(VALUES), values));
      Fields welcome = AgentProtocol.expect(WELCOME, channel.receiveSoon());
      return new AgentConnector(folder, config.waitFor(), welcome);
    }
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String owner() {
    return owner;
  }

  @Override
  public Optional<String> resolve(String word) throws IOException {
    try (AgentChannel channel = dial()) {
      channel.send(request(AgentProtocol.RESOLVE).text(NODE, word));
      Fields found = AgentProtocol.expect(AgentProtocol.DONE, answer(channel));
      return found.has(NODE) ? Optional.of(found.text(NODE)) : Optional.empty();
    }
  }

  @Override
  public Connection connect(String node, String service, ConnectOptions options)
      throws IOException {
    FieldWriter request = request(CONNECT).text(NODE, node).text(SERVICE, service);
    AgentChannel channel = dial();
    try {
      channel.send(AgentProtocol.putOptions(request, options, wait));
      Fields connected = AgentProtocol.expect(CONNECTED, answer(channel));
      AgentConnection connection = new AgentConnection(folder, channel, service, connected);
      connections.add(connection::finish);
      return connection;
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  @Override
  public List<String> services(String node) throws IOException {
    return listServices(request(AgentProtocol.SERVICES).text(NODE, node))
        .byNode()
        .getOrDefault(node, List.of());
  }

  @Override
  public ServiceListing services(Duration timeout) throws IOException {
    return listServices(request(AgentProtocol.SERVICES).number(NUMBER, timeout.toNanos()));
  }

  private ServiceListing listServices(FieldWriter request) throws IOException {
    SortedMap<String, List<String>> byNode = new TreeMap<>();
    SortedMap<String, String> unanswered = new TreeMap<>();
    try (AgentChannel channel = dial()) {
      channel.send(request);
      for (Fields row = answer(channel); row.type() != AgentProtocol.DONE; row = answer(channel)) {
        String node = AgentProtocol.expect(AgentProtocol.OUTPUT, row).text(NODE);
        if (row.has(TEXT)) {
          unanswered.put(node, row.text(TEXT));
        } else {
          byNode.computeIfAbsent(node, _ -> new ArrayList<>()).addAll(row.texts(SERVICE));
        }
      }
    }
    return new ServiceListing(byNode, unanswered);
  }

  private FieldWriter request(int type) {
    return new FieldWriter(type).number(AGENT_ID, instance);
  }

  private AgentChannel dial() throws IOException {
    try {
      return AgentChannel.dial(folder, COMMAND_SOCKET);
    } catch (IOException e) {
      throw stopped(e);
    }
  }

  private static Fields answer(AgentChannel channel) throws IOException {
    try {
      return channel.receive();
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      throw stopped(e);
    }
  }

  private static IOException stopped(IOException cause) {
    return new IOException("the agent has stopped: " + Text.reason(cause), cause);
  }

  @Override
  public void close() throws IOException {
    Resources.closeAll(connections);
  }
}
