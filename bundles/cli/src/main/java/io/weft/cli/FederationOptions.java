package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Engine;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.rendezvous.Rendezvous;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that name the other servers which a rendezvous dials, and any gateway to them. */
final class FederationOptions {
  @Option(
      names = "--peer",
      paramLabel = "HOST:PORT",
      split = ",",
      description = "Another rendezvous of the grid, which this one dials. Repeat it for several.")
  List<InetSocketAddress> addresses = new ArrayList<>();

  @Option(
      names = "--site-file",
      paramLabel = "FILE",
      description =
          "A site file that sets a proxy or SSH host for reaching the peers. Default: WEFT_SITE_FILE.")
  @Nullable Path siteFile;

  @Option(
      names = "--ssh",
      paramLabel = "HOST",
      description = "Reach the peers through this SSH host, as in me@gateway. Default: WEFT_SSH.")
  @Nullable String ssh;

  @Mixin PluginsOption plugins = new PluginsOption();

  /** The code that runs while the dialer for the peers is open. */
  interface Service {
    /** Calls {@code federate} with its server, and serves until that is closed. */
    void run(Consumer<Rendezvous> federate) throws IOException, InterruptedException;
  }

  /**
   * Checks the options and runs the service. With no peers and no policy, it loads no component.
   */
  void run(String ticket, Service service) throws IOException, InterruptedException {
    if (addresses.isEmpty()) {
      if (siteFile != null || ssh != null) {
        throw new ConfigException(
            "--site-file and --ssh apply only to connections to other servers: name those with --peer");
      }
      checkPolicy();
      service.run(_ -> {});
      return;
    }
    NodeBuilder builder = Weft.builder().ticket(ticket);
    Optional.ofNullable(siteFile).ifPresent(builder::siteFile);
    Optional.ofNullable(ssh).ifPresent(builder::ssh);
    try (Launcher.Lease lease = plugins.launch();
        Engine.WayOut way = lease.engine().wayOut(builder.config())) {
      service.run(server -> addresses.forEach(peer -> server.peerWith(peer, way::dial)));
    }
  }

  /** A server does not use the host's policy, but nothing may start while that is invalid. */
  private void checkPolicy() throws IOException {
    if (!Files.notExists(NodeConfig.SYSTEM_POLICY, LinkOption.NOFOLLOW_LINKS)) {
      try (Launcher.Lease lease = plugins.launch()) {
        lease.engine().checkPolicy(NodeConfig.SYSTEM_POLICY, System.getenv());
      }
    }
  }
}
