package io.weft.cli;

import io.weft.ConfigException;
import io.weft.authority.Authority;
import io.weft.cli.forward.SocketAddresses;
import io.weft.cli.setup.SshSetup;
import io.weft.cli.shell.Terminal;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Make a grid: its authority, and the ticket of its rendezvous.",
      "With --ssh it sets up a personal grid: it installs Weft on that host, starts the rendezvous"
          + " there, and writes the default tickets and site file. Run it again to repair the set-up.",
      "Keep the folder to yourself. Neither a rendezvous nor a node needs it."
    },
    footer = {
      "  weft init --ssh login.example.org",
      "  weft init grid --rendezvous login.example.org:7400"
    })
final class InitCommand extends Subcommand {
  @Parameters(
      paramLabel = "DIR",
      arity = "0..1",
      description = "A new or empty folder. Default with --ssh: ~/.config/weft/grid.")
  @Nullable Path named;

  @Option(
      names = "--ssh",
      paramLabel = "HOST",
      description = "Set up a personal grid with its rendezvous on this SSH host, as in me@login.")
  @Nullable String ssh;

  @Option(
      names = "--rendezvous",
      paramLabel = "HOST:PORT",
      split = ",",
      description = "Where nodes will reach the rendezvous.")
  List<InetSocketAddress> addresses = new ArrayList<>();

  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException, InterruptedException {
    if (ssh != null && addresses.isEmpty()) {
      return setUp(ssh);
    }
    if (ssh != null || named == null || addresses.isEmpty()) {
      throw new ConfigException("give either --ssh HOST, or DIR and --rendezvous HOST:PORT");
    }
    return makeGrid(named);
  }

  private int setUp(String host) throws IOException, InterruptedException {
    SshSetup.Outcome made;
    try (Launcher.Lease lease = new PluginsOption().launch();
        SshSetup setup = new SshSetup(host, lease.engine())) {
      made = setup.init(Optional.ofNullable(named));
    }
    List<String> rendezvous = made.rendezvous().stream().map(Text::hostPort).toList();
    if (json.enabled) {
      new Json()
          .put("grid", made.grid())
          .put("owner", made.owner())
          .put("ticket", made.ticket())
          .put("site_file", made.siteFile())
          .put("rendezvous", rendezvous)
          .put("command", made.command())
          .print();
    } else {
      Terminal.note(
          "The grid of %s is ready, with its rendezvous at %s."
              .formatted(made.owner(), rendezvous.getFirst()));
      Terminal.note("Commands need no options here, on " + host + " or in its jobs.");
      if (!made.command().equals("weft")) {
        Terminal.note("In a job script, call Weft as " + Text.shellWord(made.command()));
      }
    }
    for (String variable : List.of("WEFT_TICKET", "WEFT_SITE_FILE", "WEFT_SSH")) {
      if (!System.getenv().getOrDefault(variable, "").isBlank()) {
        Terminal.note(variable + " is set, and overrides this set-up: unset it.");
      }
    }
    return DONE;
  }

  private int makeGrid(Path folder) throws IOException {
    Authority.init(folder, addresses);
    // A grid is often made inside a checkout, where "git add -A" would stage its key.
    SecretFiles.restrict(Files.writeString(folder.resolve(".gitignore"), "*\n"));
    Path ticket = folder.resolve("rendezvous.ticket");
    if (json.enabled) {
      new Json()
          .put("grid", folder)
          .put("ticket", ticket)
          .put("rendezvous", addresses.stream().map(Text::hostPort).toList())
          .print();
      return DONE;
    }
    InetSocketAddress first = addresses.getFirst();
    Terminal.note(
        "Made a grid in " + folder + ". Start its rendezvous on " + first.getHostString());
    String listen =
        addresses.stream().allMatch(SocketAddresses::isLoopback)
            ? Text.shellWord(Text.hostPort(first))
            : ":" + first.getPort();
    Terminal.note("  weft rendezvous --ticket " + quote(ticket) + " --listen " + listen);
    Terminal.note("and make a ticket for each site:");
    Terminal.note("  weft invite SITE --grid " + quote(folder) + " --owner PERSON > SITE.ticket");
    return DONE;
  }

  /** Makes a path safe to paste into a shell. */
  private static String quote(Path path) {
    return Text.shellWord(path.toString());
  }
}
