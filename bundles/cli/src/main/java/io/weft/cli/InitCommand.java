package io.weft.cli;

import io.weft.authority.Authority;
import io.weft.cli.shell.Terminal;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Make a grid: its authority, and the ticket of its rendezvous.",
      "Keep the folder to yourself. Neither a rendezvous nor a node needs it."
    },
    footer = "  weft init grid --rendezvous login.example.org:7400")
final class InitCommand extends Subcommand {
  @Parameters(paramLabel = "DIR", description = "A new or empty folder.")
  Path folder = Path.of("");

  @Option(
      names = "--rendezvous",
      paramLabel = "HOST:PORT",
      split = ",",
      required = true,
      description = "Where nodes will reach the rendezvous.")
  List<InetSocketAddress> addresses = new ArrayList<>();

  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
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
    Terminal.note("  weft rendezvous --ticket " + quote(ticket) + " --listen :" + first.getPort());
    Terminal.note("and make a ticket for each site:");
    Terminal.note("  weft invite SITE --grid " + quote(folder) + " --owner PERSON > SITE.ticket");
    return DONE;
  }

  /** Makes a path safe to paste into a shell. */
  private static String quote(Path path) {
    return Text.shellWord(path.toString());
  }
}
