package io.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.Weft;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.lifecycle.Resources;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A local grid with two nodes that connect by one assembly. Only the test's thread uses it. */
final class Fixture {
  /** The two ends of one connection. */
  record Pair(Connection near, Connection far) {}

  /** Which end of a connection is the near one, since a layer may treat them differently. */
  enum Side {
    INITIATOR,
    ACCEPTOR
  }

  private final Map<String, String> variables;
  private final Function<String, List<String>> java;
  private final Grid grid;
  private final Node client;
  private final Node server;
  private final @Nullable ForwardingPeer forwarder;
  private CleanupStack cleanUps = new CleanupStack();
  private int serial;

  Fixture(Map<String, String> variables, Function<String, List<String>> java, boolean forwarded)
      throws IOException {
    this.variables = variables;
    this.java = java;
    grid = Weft.localGrid();
    try {
      variables.put("WEFT_TICKET", grid.ticket(Grid.SITE));
      client = join("client");
      server = join("server");
      forwarder = forwarded ? new ForwardingPeer(process(ForwardingPeer.class)) : null;
    } catch (IOException | RuntimeException e) {
      cleanUp();
      grid.close();
      throw e;
    }
    // The client and the server outlive each test.
    cleanUps = new CleanupStack();
  }

  Node client() {
    return client;
  }

  Node server() {
    return server;
  }

  /** Prepares another process, which can join as these nodes did. */
  ProcessBuilder process(Class<?> main) {
    var builder = new ProcessBuilder(new ArrayList<>(java.apply(main.getName())));
    setVariables(builder.environment());
    return builder;
  }

  /** Returns the name to call, once, for a connection to a node's listener. */
  String targetFor(Node node, Listener listener) throws IOException {
    if (forwarder != null) {
      forwarder.forwardTo(node.name(), listener.service());
    }
    return seenAs(node.name());
  }

  /** Returns the peer that a connection with that node reports. */
  String seenAs(String node) {
    return forwarder == null ? node : ForwardingPeer.NAME;
  }

  /** Joins a node for this test alone. */
  Node newNode() throws IOException {
    return join("guest" + ++serial);
  }

  private Node join(String name) throws IOException {
    Map<String, String> environment = new HashMap<>(System.getenv());
    setVariables(environment);
    return cleanUps.own(new NodeBuilder(environment).name(name).join());
  }

  /** Replaces the user's {@code WEFT_} variables with the fixture's. */
  private void setVariables(Map<String, String> environment) {
    environment.keySet().removeIf(variable -> variable.startsWith("WEFT_"));
    environment.putAll(variables);
  }

  /** Listens on a new service, so that no test accepts what a failed one left behind. */
  Listener listen(Node node) throws IOException {
    return cleanUps.own(node.listen("contract" + ++serial));
  }

  Pair connect() throws IOException {
    return connect(Side.INITIATOR);
  }

  Pair connect(Side side) throws IOException {
    return connect(client, side);
  }

  /** Connects {@code near} and the server. */
  Pair connect(Node near, Side side) throws IOException {
    Node from = side == Side.INITIATOR ? near : server;
    Node to = side == Side.INITIATOR ? server : near;
    try (Listener listener = listen(to)) {
      Connection out = adopt(from.connect(targetFor(to, listener), listener.service()));
      Connection in = adopt(listener.accept(Eventually.LIMIT));
      return side == Side.INITIATOR ? new Pair(out, in) : new Pair(in, out);
    }
  }

  /** Asserts the connection's assembly, and has it aborted after the test. */
  Connection adopt(Connection connection) {
    cleanUps.add(connection::abort);
    assertEquals(variables.get("WEFT_ASSEMBLY"), connection.assembly(), "the assembly in use");
    return connection;
  }

  /** Releases what the last test opened, which also ends its blocked calls. */
  void cleanUp() {
    cleanUps.close();
    cleanUps = new CleanupStack();
  }

  void close() throws IOException {
    if (forwarder != null) {
      forwarder.close();
    }
    Resources.closeAll(List.of(client, server, grid));
  }
}
