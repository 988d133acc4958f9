package io.weft.it.delivery;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.Weft;
import io.weft.it.delivery.DeliveryCase.Ending;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Predicate;

/**
 * Opens the cases that its arguments name, and writes them after a line of input. Each way of
 * ending has a node of its own. It prints what it is told, and returns with the last node open.
 */
final class CaseWriter {
  private CaseWriter() {}

  public static void main(String[] args) throws Exception {
    List<DeliveryCase> cases = Arrays.stream(args).map(DeliveryCase::parse).toList();
    Map<Ending, Node> nodes = new LinkedHashMap<>();
    Map<DeliveryCase, Connection> connections = new LinkedHashMap<>();
    for (DeliveryCase plan : cases) {
      if (!nodes.containsKey(plan.ending())) {
        nodes.put(plan.ending(), Weft.builder().name("writer" + plan.id()).join());
      }
      connections.put(plan, open(nodes.get(plan.ending()), plan));
    }
    IO.println("connected");
    IO.readln();

    writeAll(connections, ending -> ending != Ending.EXIT);
    IO.println("written");
    if (nodes.containsKey(Ending.CLOSE_NODE)) {
      try {
        nodes.get(Ending.CLOSE_NODE).close();
      } catch (IOException e) {
        IO.println("close threw: " + e.getMessage());
      }
    }
    connections.forEach(
        (plan, connection) -> {
          if (plan.ending() == Ending.CLOSE && !connection.delivered().join()) {
            IO.println("not delivered: " + plan);
          }
        });
    writeAll(connections, ending -> ending == Ending.EXIT);
  }

  private static void writeAll(Map<DeliveryCase, Connection> connections, Predicate<Ending> which)
      throws Exception {
    List<Callable<Boolean>> writes =
        connections.entrySet().stream()
            .filter(entry -> which.test(entry.getKey().ending()))
            .<Callable<Boolean>>map(entry -> () -> write(entry.getValue(), entry.getKey()))
            .toList();
    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      for (Future<Boolean> write : threads.invokeAll(writes)) {
        write.get();
      }
    }
  }

  private static Connection open(Node node, DeliveryCase plan) throws IOException {
    ConnectOptions options = ConnectOptions.DEFAULTS.withAssembly(plan.stack());
    Connection connection = node.connect(CaseReader.NAME, "" + CaseReader.PORT, options);
    plan.announce(connection.outputStream());
    connection.inputStream().skipNBytes(1);
    return connection;
  }

  private static boolean write(Connection connection, DeliveryCase plan) throws IOException {
    connection.outputStream().write(plan.payload());
    if (plan.ending() == Ending.CLOSE) {
      connection.close();
    }
    return true;
  }
}
