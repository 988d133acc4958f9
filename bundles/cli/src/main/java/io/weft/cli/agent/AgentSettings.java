package io.weft.cli.agent;

import io.weft.ConfigException;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.NodeName;
import io.weft.RendezvousStatus;
import io.weft.internal.text.Text;
import io.weft.site.SiteFileText;
import io.weft.spi.Assembly;
import io.weft.spi.Secrets;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Decides whether a command that used the agent would get what it gets by joining itself. The agent
 * compares, so that the command need not read its ticket or site file. It is thread-safe.
 */
final class AgentSettings {
  private static final String TICKET = "WEFT_TICKET";
  private static final String SITE_FILE = "WEFT_SITE_FILE";

  /** The variables that name a file or folder, perhaps from the working folder. */
  private static final List<String> PATHS =
      List.of(TICKET, SITE_FILE, "WEFT_POLICY", "WEFT_PLUGINS", "WEFT_AUDIT");

  /** The defaults of those follow from these. */
  private static final List<String> HOMES = List.of("HOME", "XDG_CONFIG_HOME", "APPDATA");

  private static final List<String> OTHERS =
      List.of("WEFT_NAME", "WEFT_ASSEMBLY", "WEFT_INTERFACES", NodeConfig.PLAIN_ON_HOST);

  private final Node node;
  private final NodeConfig own;

  /** The last text of each site file, which is parsed again only if it changes. Guarded by this. */
  private final Map<Path, SiteFileText> texts = new HashMap<>();

  AgentSettings(Node node, NodeConfig config) throws ConfigException {
    this.node = node;
    this.own = configure(config.environment(), Path.of("").toAbsolutePath());
  }

  /** Returns variables in which every path is absolute. */
  static Map<String, String> resolve(Map<String, String> variables, Path folder) {
    Map<String, String> resolved = new HashMap<>(variables);
    for (String name : PATHS) {
      String value = variables.getOrDefault(name, "").strip();
      boolean isPath =
          !value.isEmpty()
              && !Secrets.holdsTicket(value)
              && !(name.equals(SITE_FILE) && value.equals(NodeConfig.NO_SITE_FILE));
      if (isPath) {
        resolved.put(name, folder.resolve(value).toString());
      }
    }
    return resolved;
  }

  private static NodeConfig configure(Map<String, String> variables, Path folder)
      throws ConfigException {
    return new NodeBuilder(resolve(variables, folder)).config();
  }

  /** Returns the names of the variables that the checks need. */
  Set<String> variables() {
    Set<String> names = ruleVariables();
    Stream.of(PATHS, HOMES, OTHERS).forEach(names::addAll);
    return names;
  }

  /** Returns the agent's value of each of {@link #variables}, which is empty if it is unset. */
  Map<String, String> ownValues() {
    Map<String, String> values = new HashMap<>();
    variables().forEach(name -> values.put(name, own.environment().getOrDefault(name, "")));
    return values;
  }

  /** Returns the variables that stand for a gateway, and those that the site files expand. */
  private synchronized Set<String> ruleVariables() {
    Set<String> names = new TreeSet<>(SiteFileText.GATEWAY_VARIABLES);
    List<Path> files =
        Stream.of(Optional.of(NodeConfig.SYSTEM_POLICY), own.policy(), own.siteFile())
            .flatMap(Optional::stream)
            .filter(Files::isRegularFile)
            .toList();
    for (Path file : files) {
      try {
        SiteFileText now = SiteFileText.read(file);
        SiteFileText text = texts.merge(file, now, (old, _) -> old.equals(now) ? old : now);
        names.addAll(text.ruleVariables());
      } catch (ConfigException reportedByTheCheck) {
        // The node has refused this file too.
      }
    }
    return names;
  }

  /**
   * Checks all of a command's settings.
   *
   * @param folder the command's working folder
   * @throws IOException with the first difference
   */
  void checkAll(Map<String, String> variables, Path folder) throws IOException {
    NodeConfig theirs = configure(variables, folder);
    checkTicket(theirs.ticket());
    compare(theirs);
    RendezvousStatus rendezvous = node.rendezvous();
    if (rendezvous.state() == RendezvousStatus.State.REFUSED) {
      // The command may succeed: it has a terminal for a login, and perhaps another name.
      throw new IOException("it is not in the grid: " + rendezvous.problem().orElse("refused"));
    }
    if (rendezvous.state() == RendezvousStatus.State.RECONNECTING) {
      var _ = node.reconnect();
    }
    try {
      if (!node.reloadSiteFiles()) {
        throw new IOException("it started before the site file got its present <settings>");
      }
    } catch (ConfigException e) {
      throw new IOException("it has kept older rules: " + Text.reason(e), e);
    }
  }

  /**
   * Checks the settings that a command has set itself. What it leaves unset, or has inherited as
   * the agent did, is as the agent has it.
   */
  void checkGiven(Map<String, String> variables, Path folder) throws IOException {
    Map<String, String> given = new HashMap<>(variables);
    given.keySet().removeAll(HOMES);
    given.entrySet().removeIf(e -> e.getValue().equals(System.getenv(e.getKey())));
    given.values().removeIf(String::isBlank);
    Map<String, String> all = new HashMap<>(own.environment());
    all.putAll(given);
    NodeConfig theirs = configure(all, folder);
    if (given.containsKey(TICKET)) {
      checkTicket(theirs.ticket());
    }
    compare(theirs);
  }

  private void checkTicket(String ticket) throws IOException {
    boolean readable = Secrets.holdsTicket(ticket) || isSameForAll(Path.of(ticket));
    expect("ticket", readable && Ticket.load(ticket).credential().id().equals(node.ticketId()));
  }

  /** A pipe can be read only once, and a name such as /dev/stdin would lead to the agent's own. */
  private static boolean isSameForAll(Path file) {
    return Files.isRegularFile(file)
        && Stream.of("/dev/fd", "/dev/stdin", "/proc").noneMatch(file.normalize()::startsWith);
  }

  private void compare(NodeConfig theirs) throws IOException {
    NodeName name = NodeName.parse(node.name());
    expect(
        "name", theirs.name().map(n -> NodeName.parse(n, name.site())).orElse(name).equals(name));
    expect("site file", same(own.siteFile(), theirs.siteFile()));
    expect("policy", same(own.policy(), theirs.policy()));
    expect("audit log", same(own.audit(), theirs.audit()));
    expect("plug-in folder", same(Optional.of(own.plugins()), Optional.of(theirs.plugins())));
    expect(
        "set of interfaces", Set.copyOf(own.interfaces()).equals(Set.copyOf(theirs.interfaces())));
    expect(
        "assembly",
        own.assembly().map(Assembly::parse).equals(theirs.assembly().map(Assembly::parse)));
    expect("value of " + NodeConfig.PLAIN_ON_HOST, own.plainOnHost() == theirs.plainOnHost());
    for (String variable : ruleVariables()) {
      expect(
          "value of " + variable,
          own.environment()
              .getOrDefault(variable, "")
              .equals(theirs.environment().getOrDefault(variable, "")));
    }
  }

  private static boolean same(Optional<Path> one, Optional<Path> other) {
    try {
      return (one.isPresent() && other.isPresent())
          ? Files.isSameFile(one.get(), other.get())
          : one.equals(other);
    } catch (IOException oneIsAbsent) {
      return false;
    }
  }

  private static void expect(String setting, boolean same) throws IOException {
    if (!same) {
      throw new IOException("it has another " + setting);
    }
  }
}
