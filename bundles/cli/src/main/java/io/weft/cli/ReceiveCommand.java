package io.weft.cli;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.cli.shell.Terminal;
import io.weft.cli.transfer.FileReceiver;
import io.weft.cli.transfer.PathBytes;
import io.weft.cli.transfer.SenderQueue;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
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
  int run() throws IOException {
    FileReceiver receiver =
        new FileReceiver(
            PathBytes.toPath(new ArgumentBytes().path(folder)),
            overwrite,
            options.builder().config());
    if (!receiver.keepsPermissions()) {
      Terminal.note(
          "warning: the file system of "
              + folder
              + " ignores permissions, so its mount decides who can read what arrives");
    }
    SenderQueue queue = new SenderQueue(connection -> serve(connection, receiver));
    try (Node node = options.join()) {
      Connection only;
      try (Listener listener = node.listen(FileReceiver.SERVICE)) {
        Terminal.note(node.name() + " is ready to receive into " + folder);
        while (!once) {
          enqueue(listener.accept(), queue);
        }
        only = listener.accept();
      } catch (ClosedChannelException e) {
        throw new IOException("the node has left the grid", e);
      }
      receive(only, receiver);
      return DONE;
    }
  }

  private static void enqueue(Connection connection, SenderQueue queue) {
    if (!queue.offer(connection)) {
      Terminal.error(
          "dropped " + connection.peer() + ": too many senders with its ticket are waiting");
      connection.abort();
    }
  }

  private void serve(Connection connection, FileReceiver receiver) {
    try {
      receive(connection, receiver);
    } catch (IOException | RuntimeException e) {
      Terminal.error(Terminal.explain(e));
      if (verbose) {
        Terminal.trace(e);
      }
    }
  }

  private void receive(Connection connection, FileReceiver receiver) throws IOException {
    try (connection;
        TransferReport report =
            new TransferReport(connection, /* sending= */ false, json.enabled)) {
      report.done(receiver.receive(connection, report));
    }
  }
}
