package io.weft.cli;

import io.weft.ConfigException;
import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeName;
import io.weft.cli.agent.AgentConnector;
import io.weft.cli.agent.Connector;
import io.weft.cli.shell.ConsoleLog;
import io.weft.internal.audit.AuditLog;
import io.weft.internal.poll.Spinner;
import io.weft.internal.text.Text;
import io.weft.spi.Assembly;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of every command that joins a grid. Each overrides an environment variable. */
final class JoinOptions {
  private static volatile boolean usedAgent;

  @Mixin TicketOption ticket = new TicketOption();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      order = 51,
      description = "This node's name. Default: WEFT_NAME, else a unique one.")
  @Nullable String name;

  @Option(
      names = "--site-file",
      paramLabel = "FILE",
      order = 52,
      description =
          "The site's rules, or 'none'. Default: WEFT_SITE_FILE, else the file%n~/.config/weft/site.xml if it exists.")
  @Nullable String siteFile;

  @Option(
      names = "--assembly",
      paramLabel = "A",
      order = 53,
      description =
          "Use only this stack, as in tls/tcp. Default: WEFT_ASSEMBLY, else the rules choose.")
  @Nullable String assembly;

  @Option(
      names = "--wait",
      paramLabel = "TIME",
      order = 54,
      description =
          "How long to wait for an absent rendezvous, peer or service, as in 30s. Default:"
              + " WEFT_WAIT, else fail at once.")
  @Nullable Duration wait;

  @Option(
      names = "--interfaces",
      paramLabel = "NAMES",
      order = 55,
      description = "The network interfaces to use, as in lo. Default: WEFT_INTERFACES, else all.")
  @Nullable String interfaces;

  @Option(
      names = "--ssh",
      paramLabel = "HOST",
      order = 56,
      description = "Connect out through this SSH host, as in me@login. Default: WEFT_SSH.")
  @Nullable String ssh;

  @Option(
      names = "--audit",
      paramLabel = "FILE",
      order = 57,
      description =
          "Log connections and refusals to this file, as JSON lines. Default: WEFT_AUDIT.")
  @Nullable String audit;

  @Option(
      names = "--allow",
      paramLabel = "PEERS",
      order = 58,
      split = ",",
      hideParamSyntax = true,
      description =
          "Who may use this node's services besides its site and its owner, as in '*.oslo' or"
              + " '*.*'. Default: WEFT_ALLOW.")
  @Nullable List<String> allow;

  @Mixin PluginsOption plugins = new PluginsOption();

  /** Joins the grid. */
  Node join() throws IOException {
    return builder().join();
  }

  /** Uses a running agent that has these settings, and otherwise joins. */
  Connector connector() throws IOException {
    NodeBuilder builder = builder();
    Optional<Connector> agent = AgentConnector.find(builder.config(), ConsoleLog::debug);
    usedAgent = agent.isPresent();
    return agent.isPresent() ? agent.get() : Connector.of(builder.join());
  }

  /** Tells whether this process's command has used an agent, and so has no node to close. */
  static boolean hasUsedAgent() {
    return usedAgent;
  }

  /** Returns a builder with the environment's variables and these options. */
  NodeBuilder builder() throws ConfigException {
    Map<String, String> environment = new HashMap<>(System.getenv());
    environment.putAll(variables());
    return new NodeBuilder(environment);
  }

  /**
   * Joins for a command that forwards bytes for other programs. Busy-waiting is limited, because
   * those programs need the CPU. The caller leaves the node open: closing it would end its
   * connections cleanly, whereas the exit resets them.
   */
  Node joinAsForwarder() throws IOException {
    avoidSpinning();
    return join();
  }

  /** Leaves busy-waiting to the event loops, unless the user has chosen. Call it before joining. */
  static void avoidSpinning() {
    System.getProperties().putIfAbsent(Spinner.PROPERTY, Spinner.ADAPTIVE);
  }

  /** Opens the audit log, if one is configured, for the command's own refusals. */
  Optional<AuditLog> auditLog() throws ConfigException {
    Optional<Path> file = builder().config().audit();
    return file.isEmpty() ? Optional.empty() : Optional.of(AuditLog.open(file.get()));
  }

  /** Returns the wait of the option or the variable, if the user gave one. */
  Optional<Duration> givenWait() throws ConfigException {
    return wait != null || !System.getenv().getOrDefault("WEFT_WAIT", "").isBlank()
        ? Optional.of(builder().config().waitFor())
        : Optional.empty();
  }

  /** Returns the options that were given, as variables. */
  Map<String, String> variables() throws ConfigException {
    Map<String, String> variables = new HashMap<>();
    put(variables, "WEFT_TICKET", ticket.given);
    put(variables, "WEFT_NAME", name);
    put(variables, "WEFT_SITE_FILE", siteFile);
    put(variables, "WEFT_INTERFACES", interfaces);
    put(variables, "WEFT_SSH", ssh);
    put(variables, "WEFT_AUDIT", audit);
    put(variables, "WEFT_ALLOW", allow == null ? null : String.join(",", allow));
    if (assembly != null) {
      variables.put("WEFT_ASSEMBLY", Assembly.parse(assembly).toString());
    }
    if (wait != null) {
      variables.put("WEFT_WAIT", wait.toMillis() + "ms");
    }
    if (plugins.folder != null) {
      variables.put("WEFT_PLUGINS", PluginsOption.checked(plugins.folder).toString());
    }
    return variables;
  }

  /**
   * Checks a peer's name, so that a typing mistake is reported before the time that joining takes.
   *
   * @throws IllegalArgumentException if it is malformed
   */
  static void checkPeer(String peer) {
    NodeName.parse(peer, "any");
  }

  /** Connects, and adds {@code advice} to the error if the peer does not offer the service. */
  static Connection connect(Connector node, String peer, String service, String advice)
      throws IOException {
    try {
      return node.connect(peer, service);
    } catch (ConnectFailedException e) {
      if (e.reason() == ConnectFailedException.Reason.NO_SUCH_SERVICE) {
        throw new IOException(Text.reason(e) + "; " + advice, e);
      }
      throw e;
    }
  }

  private static void put(Map<String, String> variables, String variable, @Nullable String value)
      throws ConfigException {
    if (value == null) {
      return;
    }
    // An empty variable counts as unset, so --ticket "$TYPO" would join with the default ticket.
    if (value.isBlank()) {
      throw new ConfigException("the option that sets " + variable + " is empty: give it a value");
    }
    variables.put(variable, value);
  }
}
