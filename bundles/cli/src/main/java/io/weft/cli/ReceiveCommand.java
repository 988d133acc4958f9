package io.weft.cli;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.cli.agent.Agent;
import io.weft.cli.shell.Terminal;
import io.weft.cli.transfer.FileReceiver;
import io.weft.cli.transfer.PathBytes;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Receive files from 'weft send' into a folder.",
      "A file gets its name only when it is complete, its SHA-256 matches and it is on disk. Names that start with a dot are refused directly in DIR, and so are Weft's own folders."
    },
    footer = {
      "  weft receive --name store incoming/",
      "  weft receive --name store --once --overwrite ."
    })
final class ReceiveCommand extends Subcommand implements Subcommand.Joining {
  @Parameters(paramLabel = "DIR", description = "The folder, which is made if it is missing.")
  String folder = "";

  @Option(names = "--once", order = 1, description = "Exit after one transfer, with its status.")
  boolean once;

  @Option(names = "--overwrite", order = 2, description = "Replace files and links that exist.")
  boolean overwrite;

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException, InterruptedException {
    JoinOptions.avoidSpinning();
    ReceiveService service =
        new ReceiveService(
            PathBytes.toPath(new ArgumentBytes().path(folder)),
            overwrite,
            options.builder().config(),
            json.enabled);
    try (Agent agent = new Agent(options.join())) {
      String ready = agent.node().name() + " is ready to receive into " + folder;
      if (once) {
        Listener listener = agent.own(agent.node().listen(FileReceiver.SERVICE));
        Terminal.note(ready);
        CompletableFuture<Connection> only = listener.acceptAsync();
        var _ = only.thenRun(agent::stop);
        agent.await();
        listener.close();
        service.receive(only.join());
      } else {
        agent.host(service.description(), service).start(agent.node());
        Terminal.note(ready);
        agent.await();
      }
    }
    return DONE;
  }
}
