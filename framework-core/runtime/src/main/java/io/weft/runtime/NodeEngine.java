package io.weft.runtime;

import io.weft.ConfigException;
import io.weft.Engine;
import io.weft.Finding;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.NodeName;
import io.weft.internal.lifecycle.ExitTasks;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.runtime.bootstrap.ComponentHosts;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.OsgiComponentRegistry;
import io.weft.site.SiteConfig;
import io.weft.site.SiteFiles;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.trust.Keyring;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Creates nodes, and closes those that are still open when the runtime stops. */
final class NodeEngine implements Engine {
  private static final Log LOG = Log.named("io.weft");

  /** The placeholder name of a node that only dials and never registers. */
  private static final NodeName UNREGISTERED_NAME = new NodeName("rendezvous", "grid");

  private final OsgiComponentRegistry registry;
  private final Set<ComponentHosts> waysOut = ConcurrentHashMap.newKeySet();
  private final Set<GridNode> nodes = ConcurrentHashMap.newKeySet();
  private final Closeable exitAction = ExitTasks.add(this::abandonNodes);
  private volatile boolean stopped;

  NodeEngine(OsgiComponentRegistry registry) {
    this.registry = registry;
    registry.open(provider -> nodes.forEach(node -> node.unload(provider)));
  }

  @Override
  public Node join(NodeConfig config) throws IOException {
    GridNode node = new GridNode(LocalNode.configure(config, registry), config);
    nodes.add(node);
    node.onClose(() -> nodes.remove(node));
    try {
      if (stopped) {
        throw new IOException("the Weft runtime has stopped");
      }
      node.join();
      return node;
    } catch (IOException | RuntimeException e) {
      Resources.closeQuietly(node);
      throw e;
    }
  }

  @Override
  public Inventory inventory() {
    return registry.inventory();
  }

  @Override
  public Report check(Path siteFile, Map<String, String> environment) throws ConfigException {
    return describe(
        SiteFiles.of(new NodeBuilder(environment).siteFile(siteFile).config(), registry).site());
  }

  @Override
  public Report checkPolicy(Path policy, Map<String, String> environment) throws ConfigException {
    return describe(SiteFiles.readPolicy(policy, registry, environment));
  }

  private Report describe(SiteConfig site) {
    return new Report(site.describe(registry), site.warnings());
  }

  @Override
  public List<Finding> examine(NodeConfig config) {
    return new NodeDiagnostics(config, registry).run();
  }

  @Override
  public WayOut wayOut(NodeConfig config) throws IOException {
    SiteFiles files = SiteFiles.of(config, registry);
    ComponentHosts hosts =
        new ComponentHosts(
            LocalNode.configure(
                config, registry, Keyring.load(config.ticket()), UNREGISTERED_NAME, files));
    waysOut.add(hosts);
    return new WayOut() {
      @Override
      public Link dial(InetSocketAddress address, Deadline deadline) throws IOException {
        return hosts.dialer().openPath(address, deadline);
      }

      @Override
      public void close() {
        waysOut.remove(hosts);
        hosts.close();
      }
    };
  }

  private void abandonNodes() throws IOException {
    stopped = true;
    Resources.closeAll(nodes.stream().<Closeable>map(node -> node::abandon).toList());
  }

  void stop() {
    Resources.closeQuietly(exitAction);
    try {
      abandonNodes();
    } catch (IOException e) {
      LOG.warn(Text.reason(e));
    }
    waysOut.forEach(ComponentHosts::close);
    registry.close();
  }
}
