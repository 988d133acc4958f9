package io.weft;

import io.weft.spi.Launcher;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Says how a node joins. Each setter overrides the environment variable that it names. */
public final class NodeBuilder {
  private final Map<String, String> environment;
  private final Map<String, String> overrides = new HashMap<>();
  private @Nullable Duration wait;

  /** Makes a builder that reads its variables from {@code environment}. */
  public NodeBuilder(Map<String, String> environment) {
    this.environment = Map.copyOf(environment);
  }

  /**
   * {@code WEFT_TICKET}: a ticket, or the path of a file that holds one. The default is {@code
   * weft/ticket} in the user's configuration folder.
   */
  public NodeBuilder ticket(String ticketOrPath) {
    return set("WEFT_TICKET", ticketOrPath);
  }

  /** {@code WEFT_TICKET}: the file that holds the ticket. */
  public NodeBuilder ticket(Path file) {
    return ticket(file.toAbsolutePath().toString());
  }

  /**
   * {@code WEFT_NAME}: the node's name. The default is a unique one that shows the user and the
   * host.
   */
  public NodeBuilder name(String name) {
    return set("WEFT_NAME", name);
  }

  /**
   * {@code WEFT_ALLOW}: the peers that may use this node's services, besides those of its site and
   * of its owner. They are patterns separated by commas, such as {@code *.oslo} or {@code *.*}.
   */
  public NodeBuilder allow(String peers) {
    return set("WEFT_ALLOW", peers);
  }

  /**
   * {@code WEFT_SITE_FILE}: the site's rules. The default is {@code weft/site.xml} in the user's
   * configuration folder if it exists, and else the built-in rules.
   */
  public NodeBuilder siteFile(Path file) {
    return set("WEFT_SITE_FILE", file.toString());
  }

  /** {@code WEFT_ASSEMBLY}: the only stack that this node's data connections may use. */
  public NodeBuilder assembly(String assembly) {
    return set("WEFT_ASSEMBLY", assembly);
  }

  /**
   * {@code WEFT_WAIT}: how long to wait for an absent rendezvous, peer or service. The default is
   * to fail at once.
   */
  public NodeBuilder waitFor(Duration time) {
    this.wait = time;
    return this;
  }

  /**
   * {@code WEFT_INTERFACES}: the network interfaces that drivers may bind, offer and dial from, as
   * names or patterns separated by commas. The default is all.
   */
  public NodeBuilder interfaces(String names) {
    return set("WEFT_INTERFACES", names);
  }

  /**
   * {@code WEFT_SSH}: the SSH host through which the node gets out, as in {@code me@login}. It
   * replaces the host of the site file's {@code <ssh>}, and keeps its other settings.
   */
  public NodeBuilder ssh(String host) {
    return set("WEFT_SSH", host);
  }

  /**
   * {@code WEFT_PLUGINS}: the folder that is watched for bundles. The default is {@code
   * weft/plugins} in the user's configuration folder.
   */
  public NodeBuilder plugins(Path folder) {
    return set("WEFT_PLUGINS", folder.toString());
  }

  /** {@code WEFT_AUDIT}: a file that gets a line for each connection and refusal. */
  public NodeBuilder audit(Path file) {
    return set("WEFT_AUDIT", file.toString());
  }

  /**
   * {@code WEFT_REPORTS}: whether the node tells its rendezvous its {@link Node#paths} when that
   * asks, for a status page. The default is on.
   */
  public NodeBuilder reports(boolean on) {
    return set("WEFT_REPORTS", on ? "on" : "off");
  }

  private NodeBuilder set(String variable, String value) {
    overrides.put(variable, value);
    return this;
  }

  /**
   * Joins, in an embedded OSGi framework that stops with the last node that uses it.
   *
   * @throws ConfigException if the ticket, the site file or another option is bad
   * @throws IOException if the rendezvous cannot be reached or refuses the node
   */
  public Node join() throws IOException {
    NodeConfig config = config();
    Launcher.Lease lease = Weft.launcher().launch(config.plugins());
    try {
      Node node = lease.engine().join(config);
      node.onClose(lease::close);
      return node;
    } catch (IOException | RuntimeException e) {
      lease.close();
      throw e;
    }
  }

  /** Joins through the {@link Engine} service of an OSGi framework that the caller runs. */
  public Node join(Engine engine) throws IOException {
    return engine.join(config());
  }

  /**
   * Returns a narrower ticket, made in memory from this builder's, to give to {@link
   * #ticket(String)} or to another process as {@code WEFT_TICKET}. It is a secret, and it is
   * revoked with the one that it derives from.
   *
   * @param names a pattern that the present ticket's covers, such as {@code job7-*}
   * @param lifetime cut short where the present ticket ends
   * @throws ConfigException if the present ticket is bad, or does not allow those names
   */
  public String deriveTicket(String names, Duration lifetime) throws IOException {
    return Weft.launcher().deriveTicket(config().ticket(), names, lifetime);
  }

  /** Returns the options as they stand, with the defaults filled in. */
  public NodeConfig config() throws ConfigException {
    Map<String, String> variables = new HashMap<>(environment);
    variables.putAll(overrides);
    return new NodeConfig(variables, wait);
  }
}
