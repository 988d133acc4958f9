package io.weft.cli.agent;

import io.weft.Node;
import io.weft.NodeConfig;
import io.weft.PeerPath;
import io.weft.RendezvousStatus;
import io.weft.cli.shell.PathKind;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What {@code weft status} shows of an agent, at one moment. */
final class AgentStatus {
  /** The gateways that ship with Weft. */
  private static final Map<String, String> GATEWAYS =
      Map.of("ssh", "SSH", "socks", "a SOCKS proxy", "http-proxy", "an HTTP proxy");

  /** The connections to a peer on one stack, or its control channel if it has none. */
  record Peer(String node, String assembly, int connections) {}

  private final Node node;
  private final Instant since;
  private final Optional<Path> siteFile;
  private final String log;
  private final RendezvousStatus rendezvous;
  private final List<Agent.Hosted> services;
  private final List<Peer> peers;
  private final List<String> problems = new ArrayList<>();

  AgentStatus(
      Agent agent, NodeConfig config, Instant since, String log, List<String> serviceProblems) {
    this.node = agent.node();
    this.since = since.truncatedTo(ChronoUnit.SECONDS);
    this.siteFile = config.siteFile();
    this.log = log;
    this.rendezvous = node.rendezvous();
    this.services = agent.services().stream().filter(Agent.Hosted::isShown).toList();
    this.peers = peers(node.paths().stream().filter(p -> !p.peer().equals(node.name())).toList());
    String advice = rendezvous.loginRefused() ? "; 'weft up' logs in again" : "";
    rendezvous.problem().ifPresent(problem -> problems.add(problem + advice));
    problems.addAll(serviceProblems);
  }

  static List<Peer> peers(List<PeerPath> paths) {
    Map<List<String>, Integer> counts = new LinkedHashMap<>();
    for (PeerPath path : paths) {
      if (path.service().isPresent()) {
        counts.merge(
            List.of(path.peer(), path.assembly()), path.outgoing() + path.incoming(), Integer::sum);
      } else if (paths.stream()
          .noneMatch(other -> other.service().isPresent() && other.peer().equals(path.peer()))) {
        counts.put(List.of(path.peer(), path.assembly()), 0);
      }
    }
    return counts.entrySet().stream()
        .map(entry -> new Peer(entry.getKey().get(0), entry.getKey().get(1), entry.getValue()))
        .toList();
  }

  /**
   * Describes a stack in plain words.
   *
   * @param bootstrap the stack to the rendezvous, which a relayed path also takes
   */
  static String describe(String assembly, String bootstrap) {
    List<String> layers = components(assembly);
    String driver = layers.getLast();
    String encryption = layers.contains("tls") ? ", encrypted" : ", not encrypted";
    return switch (PathKind.of(driver)) {
      case LOCAL -> "on this host";
      case FABRIC -> "over the fabric" + encryption;
      case RELAY -> {
        String gateway = components(bootstrap).getLast();
        yield "relayed by the rendezvous"
            + (PathKind.of(gateway) == PathKind.GATEWAY ? " " + route(gateway) : "")
            + encryption;
      }
      case DIRECT, GATEWAY, OTHER -> route(driver) + encryption;
    };
  }

  private static String route(String driver) {
    return PathKind.of(driver) == PathKind.DIRECT
        ? "direct"
        : "through " + GATEWAYS.getOrDefault(driver, driver);
  }

  private static List<String> components(String assembly) {
    return Stream.of(assembly.split("/", -1)).map(layer -> layer.split(":", -1)[0]).toList();
  }

  List<String> problems() {
    return problems;
  }

  private String state() {
    return rendezvous.state().name().toLowerCase(Locale.ROOT);
  }

  private String rendezvousRoute() {
    return route(components(rendezvous.assembly()).getLast());
  }

  String text() {
    List<String> lines = new ArrayList<>();
    lines.add(
        "%s is up since %s, as process %s"
            .formatted(node.name(), since, ProcessHandle.current().pid()));
    lines.add("owner: " + node.owner());
    lines.add("rendezvous: %s, %s, %s".formatted(rendezvous.server(), state(), rendezvousRoute()));
    lines.add("site file: " + siteFile.map(Path::toString).orElse("none"));
    lines.add("log: " + log);
    addList(
        lines, "services", services.stream().map(hosted -> hosted.description().get()).toList());
    addList(lines, "peers", peers.stream().map(this::line).toList());
    addList(lines, "problems", problems.stream().flatMap(String::lines).toList());
    return String.join("\n", lines.stream().map(Text::printable).toList());
  }

  private String line(Peer peer) {
    String use =
        switch (peer.connections) {
          case 0 -> "idle";
          case 1 -> "1 connection";
          default -> peer.connections + " connections";
        };
    return "%s: %s (%s), %s"
        .formatted(peer.node, describe(peer.assembly, rendezvous.assembly()), peer.assembly, use);
  }

  private static void addList(List<String> lines, String heading, List<String> items) {
    lines.add(heading + (items.isEmpty() ? ": none" : ":"));
    items.forEach(item -> lines.add("  " + item));
  }

  Json json() {
    return new Json()
        .put("running", true)
        .put("node", node.name())
        .put("owner", node.owner())
        .put("pid", ProcessHandle.current().pid())
        .put("since", since)
        .put("site_file", siteFile.orElse(null))
        .put("log", log)
        .put(
            "rendezvous",
            new Json()
                .put("server", rendezvous.server())
                .put("state", state())
                .put("path", rendezvousRoute()))
        .put(
            "services",
            services.stream()
                .map(s -> new Json().putAll(s.details()).put("description", s.description().get()))
                .toList())
        .put("peers", peers.stream().map(this::json).toList())
        .put("problems", problems);
  }

  private Json json(Peer peer) {
    return new Json()
        .put("node", peer.node)
        .put("path", describe(peer.assembly, rendezvous.assembly()))
        .put("assembly", peer.assembly)
        .put("connections", peer.connections);
  }
}
