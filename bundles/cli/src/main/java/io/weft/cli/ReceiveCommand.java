package io.weft.cli;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.cli.shell.Terminal;
import io.weft.cli.transfer.Receiver;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.Semaphore;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "receive",
    description = {
      "Store what 'weft send' sends in a folder.",
      "Any node of the grid may send, unless the site file limits the service 'files'. A file gets"
          + " its name only when it is whole and its SHA-256 matches."
    },
    footer = {
      "  weft receive --name store incoming/",
      "  weft receive --name store --once --overwrite ."
    })
final class ReceiveCommand extends Subcommand {
  /** Each takes 512 KiB of buffers. Further senders wait in the listener's queue. */
  private static final int MAX_SENDERS = 16;

  @Parameters(paramLabel = "DIR", description = "The folder, which is made if it is missing.")
  String folder = "";

  @Option(names = "--once", order = 1, description = "Exit after one transfer, with its status.")
  boolean once;

  @Option(names = "--overwrite", order = 2, description = "Replace files that exist.")
  boolean overwrite;

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  private final Semaphore places = new Semaphore(MAX_SENDERS);

  @Override
  int run() throws IOException, InterruptedException {
    Receiver receiver = new Receiver(SendCommand.path(folder), overwrite);
    try (Node node = options.join()) {
      Connection only;
      try (Listener listener = node.listen(Receiver.SERVICE)) {
        Terminal.note(node.name() + " is ready to receive into " + folder);
        while (!once) {
          serveNext(listener, receiver);
        }
        only = listener.accept();
      } catch (ClosedChannelException e) {
        throw new IOException("the node has left the grid", e);
      }
      receive(only, receiver);
      return DONE;
    }
  }

  private void serveNext(Listener listener, Receiver receiver)
      throws IOException, InterruptedException {
    places.acquire();
    Connection connection = listener.accept();
    // File I/O would hold a virtual thread's carrier, which the node's own threads need.
    Thread.ofPlatform().daemon().name("weft-receive").start(() -> serve(connection, receiver));
  }

  private void serve(Connection connection, Receiver receiver) {
    try {
      receive(connection, receiver);
    } catch (IOException | RuntimeException e) {
      Terminal.error(Terminal.explain(e));
      if (verbose) {
        Terminal.trace(e);
      }
    } finally {
      places.release();
    }
  }

  private void receive(Connection connection, Receiver receiver) throws IOException {
    try (connection;
        TransferReport report = TransferReport.receiving(connection, json.wanted)) {
      report.done(receiver.receive(connection, report));
    }
  }
}
