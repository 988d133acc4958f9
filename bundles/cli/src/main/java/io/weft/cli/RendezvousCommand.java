package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Weft;
import io.weft.cli.shell.Terminal;
import io.weft.cli.status.RendezvousStatusSource;
import io.weft.cli.status.StatusServer;
import io.weft.internal.audit.AuditLog;
import io.weft.internal.poll.Spinner;
import io.weft.internal.text.Glob;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import io.weft.rendezvous.Limit;
import io.weft.rendezvous.Limits;
import io.weft.rendezvous.Rendezvous;
import io.weft.trust.HostPortParser;
import io.weft.trust.Keyring;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = {
      "Run the server through which nodes find each other.",
      "Its port is the only one of a grid that has to be reachable."
    },
    footer = {
      "  weft rendezvous --ticket grid/rendezvous.ticket --listen :7400",
      "  weft rendezvous --ticket r.ticket --listen :7400 --limit relay-bandwidth=50m",
      "  weft rendezvous --ticket lyon-server.ticket --listen :7400 --peer hub:443"
    })
final class RendezvousCommand extends Subcommand {
  @Option(
      names = "--ticket",
      paramLabel = "FILE",
      required = true,
      description = "The rendezvous.ticket of 'weft init', or one from 'weft invite --server'.")
  String ticket = "";

  @Option(
      names = "--listen",
      paramLabel = "[ADDR]:PORT",
      required = true,
      description =
          "Where to listen. Port 0 is any free one. With no address: on every interface, or on the"
              + " first that WEFT_INTERFACES allows.")
  String listen = "";

  @Option(
      names = "--state",
      paramLabel = "DIR",
      description =
          "Where revocation lists and the owners of names are kept. Default: STATE_DIRECTORY, else ~/.local/state/weft.")
  @Nullable Path state;

  @Mixin FederationOptions peers = new FederationOptions();

  @Option(
      names = "--limit",
      paramLabel = "NAME=VALUE",
      split = ",",
      completionCandidates = DefaultLimits.class,
      description = "Change a limit. Defaults: ${COMPLETION-CANDIDATES}.")
  List<String> limits = new ArrayList<>();

  @Mixin HttpOptions http = new HttpOptions();

  @Option(
      names = "--audit",
      paramLabel = "FILE",
      order = 42,
      description =
          "Log joins, refusals and relayed links to this file, as JSON lines. Default: WEFT_AUDIT.")
  @Nullable Path audit;

  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException, InterruptedException {
    // Messages from a node are seconds apart, so busy-waiting for them only delays other nodes.
    System.getProperties().putIfAbsent(Spinner.PROPERTY, "false");
    InetSocketAddress address = address();
    Limits chosen = limits();
    Keyring own = Keyring.load(ticket);
    http.check();
    Optional<AuditLog> log = auditLog();
    Path folder = state != null ? state : Weft.builder().config().stateFolder();
    peers.run(
        ticket,
        federate -> {
          try (Rendezvous rendezvous = Rendezvous.start(own, folder, address, chosen, log);
              StatusServer _ = http.serve(new RendezvousStatusSource(rendezvous), log)) {
            federate.accept(rendezvous);
            announce(rendezvous.address());
            rendezvous.awaitClosed();
          }
        });
    return DONE;
  }

  private Optional<AuditLog> auditLog() throws ConfigException {
    Optional<Path> file = audit != null ? Optional.of(audit) : Weft.builder().config().audit();
    return file.isEmpty() ? Optional.empty() : Optional.of(AuditLog.open(file.get()));
  }

  private InetSocketAddress address() throws IOException {
    InetSocketAddress address = HostPortParser.parseListen(listen);
    String interfaces = System.getenv().getOrDefault("WEFT_INTERFACES", "").strip();
    return listen.strip().matches(":?[0-9]+") && !interfaces.isEmpty() && !interfaces.equals("*")
        ? new InetSocketAddress(firstAddressOf(interfaces), address.getPort())
        : address;
  }

  private void announce(InetSocketAddress address) {
    String bound = Text.hostPort(address);
    if (json.enabled) {
      new Json().put("address", bound).put("port", address.getPort()).print();
    }
    Terminal.note("the rendezvous is ready on " + bound);
  }

  private static InetAddress firstAddressOf(String interfaces) throws IOException {
    List<NetworkInterface> present = NetworkInterface.networkInterfaces().toList();
    for (String pattern : interfaces.split("[,\\s]+", -1)) {
      List<InetAddress> addresses =
          present.stream()
              .filter(candidate -> new Glob(pattern).matches(candidate.getName()))
              .flatMap(NetworkInterface::inetAddresses)
              .filter(candidate -> !candidate.isLinkLocalAddress())
              .sorted(Comparator.comparing(candidate -> !(candidate instanceof Inet4Address)))
              .toList();
      if (!addresses.isEmpty()) {
        return InetAddress.getByAddress(addresses.getFirst().getAddress());
      }
    }
    throw new ConfigException(
        "WEFT_INTERFACES is %s, which matches no interface with an address: this machine has %s"
            .formatted(interfaces, present.stream().map(NetworkInterface::getName).toList()));
  }

  private Limits limits() {
    Limits chosen = Limits.DEFAULT;
    for (String setting : limits) {
      chosen = chosen.with(setting);
    }
    return chosen;
  }

  /** The limits and their defaults, for the help text. */
  static final class DefaultLimits implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Stream.of(Limit.values()).map(limit -> limit + "=" + limit.defaultValue()).iterator();
    }
  }
}
