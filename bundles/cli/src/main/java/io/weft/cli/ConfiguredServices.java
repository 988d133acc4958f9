package io.weft.cli;

import io.weft.Access;
import io.weft.ConfigException;
import io.weft.NodeConfig;
import io.weft.cli.AgentElements.Element;
import io.weft.cli.agent.Agent;
import io.weft.cli.exec.ExecServer;
import io.weft.cli.forward.Exposer;
import io.weft.cli.forward.Forwarder;
import io.weft.cli.forward.Forwarding;
import io.weft.cli.forward.LocalListener;
import io.weft.cli.forward.LocalUserCheck;
import io.weft.cli.forward.SocketAddresses;
import io.weft.cli.forward.SocksProxy;
import io.weft.cli.measure.PerfServer;
import io.weft.cli.shell.Terminal;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import io.weft.site.SiteFileText;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Keeps an agent's services as the {@code <agent>} of its site file lists them. Thread-safe. */
final class ConfiguredServices {
  private final Agent agent;
  private final JoinOptions options;
  private final NodeConfig config;
  private final Optional<Access.Exec> shell;
  private final Forwarding forwarding;

  /** The elements of the last valid text, with their files and lines. */
  private volatile Map<Element, String> wanted = Map.of();

  // Guarded by this.
  private final Map<Element, Closeable> running = new HashMap<>();
  private final Set<String> preconnected = new HashSet<>();
  private List<String> reported = List.of();

  /**
   * Starts nothing yet.
   *
   * @param shell from the command line, which replaces any {@code <exec>}
   */
  ConfiguredServices(Agent agent, JoinOptions options, Optional<Access.Exec> shell)
      throws ConfigException {
    this.agent = agent;
    this.options = options;
    this.config = options.builder().config();
    this.shell = shell;
    this.forwarding = agent.own(new Forwarding(agent.node(), Terminal::error));
  }

  /** Reads the {@code <agent>} of a site file. A pipe can be read only once, by the node. */
  static Map<Element, String> read(Optional<Path> file, Map<String, String> environment)
      throws ConfigException {
    return file.filter(Files::isRegularFile).isPresent()
        ? AgentElements.read(SiteFileText.read(file.get()), environment)
        : Map.of();
  }

  /** Starts every service, and throws if one fails. */
  synchronized void start() throws IOException {
    agent.own(PerfServer.start(agent.node()));
    if (shell.isPresent()) {
      serveExec(shell.get());
    }
    wanted = read(config.siteFile(), config.environment());
    config
        .siteFile()
        .or(config::defaultSiteFile)
        .ifPresent(file -> agent.node().checkSiteFileEdits(bytes -> edited(file, bytes)));
    agent.node().reloadSiteFiles();
    for (Map.Entry<Element, String> entry : wanted.entrySet()) {
      start(entry.getKey(), entry.getValue());
    }
  }

  /** An edit applies as a whole, or a service could be left without its {@code <allow>}. */
  private Optional<String> edited(Path file, byte[] bytes) {
    try {
      wanted = AgentElements.read(new SiteFileText(file, bytes), config.environment());
      Threads.startDaemon("weft-agent-edit", this::refresh);
      return Optional.empty();
    } catch (ConfigException e) {
      return Optional.of(Text.reason(e));
    }
  }

  /** Applies an edit, tries again what could not start, and returns the problems that remain. */
  synchronized List<String> refresh() {
    if (agent.isStopped()) {
      return List.of();
    }
    Map<Element, String> elements;
    Optional<String> fileProblem;
    do {
      // The node has the rules of an edit once a later reload has returned.
      elements = wanted;
      fileProblem = reload();
    } while (!elements.equals(wanted));
    for (Map.Entry<Element, Closeable> old : Map.copyOf(running).entrySet()) {
      if (!elements.containsKey(old.getKey())) {
        running.remove(old.getKey());
        Resources.closeQuietly(() -> agent.remove(old.getValue()));
        Terminal.note("closed " + old.getKey().place());
      }
    }
    List<String> failures = new ArrayList<>();
    for (Map.Entry<Element, String> entry : elements.entrySet()) {
      try {
        start(entry.getKey(), entry.getValue());
      } catch (IOException e) {
        failures.add(Text.reason(e));
      }
    }
    failures.stream().filter(failure -> !reported.contains(failure)).forEach(Terminal::error);
    reported = failures;
    return Stream.concat(fileProblem.stream(), failures.stream()).toList();
  }

  private Optional<String> reload() {
    try {
      return agent.node().reloadSiteFiles()
          ? Optional.empty()
          : Optional.of(
              "new <settings> and <bootstrap> apply only after 'weft down' and 'weft up'");
    } catch (ConfigException e) {
      return Optional.of(Text.reason(e) + "; the agent keeps the rules and services that it had");
    }
  }

  private void start(Element element, String origin) throws IOException {
    if (running.containsKey(element)
        || (element instanceof AgentElements.Exec && shell.isPresent())) {
      return;
    }
    try {
      running.put(element, open(element));
    } catch (ConfigException | IllegalArgumentException e) {
      throw new ConfigException(origin + ": " + Text.reason(e), e);
    } catch (IOException e) {
      throw new IOException(origin + ": " + Terminal.explain(e), e);
    }
  }

  private Closeable open(Element element) throws IOException {
    return switch (element) {
      case AgentElements.Expose expose -> expose(expose);
      case AgentElements.Forward forward -> forward(forward);
      case AgentElements.Proxy proxy -> proxy(proxy);
      case AgentElements.Receive receive -> receive(receive);
      case AgentElements.Exec exec -> serveExec(exec.access());
    };
  }

  private Closeable expose(AgentElements.Expose element) throws IOException {
    Exposer exposer =
        forwarding.expose(element.service(), element.target(), patience(element.patience()));
    String target = SocketAddresses.text(element.target());
    Terminal.note(agent.node().name() + ":" + element.service() + " forwards to " + target);
    Json details = kind("expose").put("service", element.service()).put("to", target);
    return agent.host(exposer::status, details, exposer);
  }

  private Closeable forward(AgentElements.Forward element) throws IOException {
    Json details = kind("forward").put("to", element.target());
    LocalListener listener =
        listen(element.listen(), element.shared(), element.target().toString(), details);
    Forwarder forwarder =
        forwarding.forward(listener, element.target(), patience(element.patience()));
    if (preconnected.add(element.target().node())) {
      Threads.startVirtual("weft-preconnect", () -> forwarder.preconnect(Terminal::note));
    }
    return agent.host(forwarder::status, details, forwarder);
  }

  private Closeable proxy(AgentElements.Proxy element) throws IOException {
    Json details = kind("proxy");
    SocksProxy proxy =
        forwarding.proxy(listen(element.listen(), element.shared(), "the grid", details));
    return agent.host(proxy::status, details, proxy);
  }

  private LocalListener listen(
      SocketAddress address, boolean shared, String destination, Json details) throws IOException {
    LocalListener listener =
        LocalListener.open(
            address, new LocalUserCheck(address, shared, options.auditLog(), Terminal::error));
    String bound = SocketAddresses.text(listener.address());
    LocalListenerCommand.warnIfOpenToNetwork(listener, destination, agent.node());
    Terminal.note(bound + " forwards to " + destination);
    details
        .put("listen", bound)
        .put("port", listener.address() instanceof InetSocketAddress tcp ? tcp.getPort() : null);
    return listener;
  }

  private Closeable receive(AgentElements.Receive element) throws IOException {
    ReceiveService service =
        new ReceiveService(element.folder(), element.overwrite(), config, false);
    service.start(agent.node());
    Terminal.note(service.description());
    return agent.host(service::description, kind("receive").put("dir", element.folder()), service);
  }

  private Closeable serveExec(Access.Exec access) throws IOException {
    ExecServer server = ExecOptions.serve(agent.node(), access, options);
    return agent.host(server::description, kind("exec"), server);
  }

  private Optional<Duration> patience(Optional<Duration> own) throws ConfigException {
    return own.isPresent() ? own : options.givenWait();
  }

  private static Json kind(String kind) {
    return new Json().put("kind", kind);
  }
}
