package io.weft.bench;

import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.authority.Authority;
import io.weft.bench.LoadGenerator.Traffic;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One {@code weft rendezvous} with a {@link LoadGenerator} and a real node, before and after a
 * restart.
 */
final class LoadedGrid {
  /** As if each ticket were a job's. */
  private static final int NODES_PER_TICKET = 100;

  /** Longer than the time between pings, so that every node sends one. */
  private static final Duration SPELL = Duration.ofSeconds(15);

  private static final int VISITS = 40;
  private static final String RESIDENT = "resident";
  private static final Pattern HEAP_TOTAL = Pattern.compile("(?m)^Total +\\d+ +(\\d+)");

  private final BenchEnvironment stage;
  private final int size;
  private final InetSocketAddress address;
  private final Authority authority;
  private final Map<String, Double> figures = new HashMap<>();

  private LoadedGrid(BenchEnvironment stage, int size) throws IOException {
    this.stage = stage;
    this.size = size;
    address = freeAddress();
    authority = Authority.create(List.of(address));
  }

  /** Returns the figures that docs/operating/scale.md explains. */
  static Map<String, Double> measure(BenchEnvironment stage, int size)
      throws IOException, InterruptedException {
    LoadedGrid grid = new LoadedGrid(stage, size);
    grid.run();
    return grid.figures;
  }

  private void run() throws IOException, InterruptedException {
    try (ChildProcess server = startServer(address);
        CountingProxy tap = new CountingProxy(address)) {
      server.firstLine();
      String ticket = invite(address);
      // Whatever a server loads for its first node is not the crowd's.
      join(ticket).close();
      long emptyHeap = liveHeap(server);
      try (ChildProcess crowd = startCrowd()) {
        crowd.line(0, "join");
        try (ChildProcess node =
            stage.startWeft("node", "--name", RESIDENT, "--ticket", save(invite(tap.address())))) {
          watchSpell(server, crowd);
          visit(ticket);
          figures.put("node resident", node.residentBytes() / 1e6);
          figures.put("node traffic", tap.bytes() / 1e3);
          figures.put("peak", server.peakResidentBytes() / 1e6);
          figures.put("heap a node", (liveHeap(server) - emptyHeap) / 1e3 / size);
          restart(server, crowd, node, ticket);
        }
      }
    }
  }

  private void watchSpell(ChildProcess server, ChildProcess crowd)
      throws IOException, InterruptedException {
    crowd.line(1, "start its messages");
    long start = System.nanoTime();
    long cpuBefore = server.cpuNanos();
    Traffic traffic = Traffic.parse(crowd.line(2, "count its messages"));
    figures.put(
        "steady CPU %", 100.0 * (server.cpuNanos() - cpuBefore) / (System.nanoTime() - start));
    figures.put("delivered", traffic.perSecond());
    figures.put("delay", traffic.medianMillis());
    figures.put("delay p99", traffic.slowestPercentMillis());
  }

  /** Has new nodes join and connect to the real one. The first half only warm up. */
  private void visit(String ticket) throws IOException {
    int visits = stage.quick() ? 2 : VISITS;
    double[] joins = new double[visits / 2];
    double[] connects = new double[visits / 2];
    for (int i = 0; i < visits; i++) {
      long start = System.nanoTime();
      try (Node visitor = join(ticket)) {
        long joined = System.nanoTime();
        try (Connection connection = visitor.connect(RESIDENT, Node.PING_SERVICE)) {
          CommandRows.echo(new Transport.ChannelWire(connection));
          joins[i % joins.length] = (joined - start) / 1e6;
          connects[i % connects.length] = (System.nanoTime() - joined) / 1e6;
        }
      }
    }
    figures.put("join", Samples.median(joins));
    figures.put("connect", Samples.median(connects));
  }

  private void restart(ChildProcess old, ChildProcess crowd, ChildProcess node, String ticket)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    old.close();
    try (ChildProcess server = startServer(address)) {
      figures.put("failed attempts", Double.valueOf(crowd.line(3, "rejoin")));
      double cpuMillis = server.cpuNanos() / 1e6;
      try (Node witness = join(ticket)) {
        node.await("rejoin", () -> witness.nodes().size() == size + 2);
        double millis = (System.nanoTime() - start) / 1e6;
        figures.put("back", millis / 1e3);
        figures.put("back a node", millis / size);
      }
      figures.put("CPU a node", cpuMillis / size);
      figures.merge("peak", server.peakResidentBytes() / 1e6, Math::max);
      federate();
    }
  }

  /** Links a second server, which has no nodes but learns all the names. */
  private void federate() throws IOException, InterruptedException {
    InetSocketAddress second = freeAddress();
    long start = System.nanoTime();
    try (ChildProcess peer = startServer(second, "--peer", Text.hostPort(address));
        Node witness = join(invite(second))) {
      peer.await("learn all names", () -> witness.nodes().size() == size + 2);
      figures.put("peer ready", (System.nanoTime() - start) / 1e9);
      figures.put("peer heap", liveHeap(peer) / 1e6);
    }
  }

  private static InetSocketAddress freeAddress() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      return (InetSocketAddress) free.getLocalSocketAddress();
    }
  }

  private ChildProcess startServer(InetSocketAddress listen, String... options) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(stage.weft(), "rendezvous", "--json", "--listen", Text.hostPort(listen)));
    command.addAll(List.of("--ticket", save(authority.rendezvousTicket().encode())));
    command.addAll(List.of(options));
    return stage.start(command);
  }

  private String save(String ticket) throws IOException {
    Path file = Files.writeString(stage.newFolder().resolve("ticket"), ticket);
    return SecretFiles.restrict(file).toString();
  }

  private ChildProcess startCrowd() throws IOException {
    List<String> tickets = new ArrayList<>();
    for (int i = 0; i < size; i += NODES_PER_TICKET) {
      tickets.add(invite(address));
    }
    Path file = Files.write(stage.newFolder().resolve("tickets"), tickets);
    List<String> command =
        BenchEnvironment.java(
            "-Xms1g",
            "-Xmx1g",
            "-Dweft.spin=false",
            "-cp",
            System.getProperty("java.class.path"),
            LoadGenerator.class.getName());
    Duration spell = stage.quick() ? Duration.ofSeconds(1) : SPELL;
    command.addAll(List.of("" + address.getPort(), file.toString(), "" + size, spell.toString()));
    return stage.start(command);
  }

  private String invite(InetSocketAddress rendezvous) throws IOException {
    return authority.invite(Grid.SITE, "*", Duration.ofDays(30), List.of(rendezvous)).encode();
  }

  private static Node join(String ticket) throws IOException {
    return new NodeBuilder(Map.of()).ticket(ticket).interfaces("lo").waitFor(SPELL).join();
  }

  /** Returns the bytes that outlive a full collection. */
  private long liveHeap(ChildProcess server) throws IOException, InterruptedException {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    try (ChildProcess census =
        stage.start(List.of(jcmd, "" + server.handle().pid(), "GC.class_histogram"))) {
      Matcher total = HEAP_TOTAL.matcher(census.finish());
      if (!total.find()) {
        throw census.failure("gave no total");
      }
      return Long.parseLong(total.group(1));
    }
  }
}
