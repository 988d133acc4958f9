package io.weft.cli;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeConfig;
import io.weft.cli.shell.ConsoleLog;
import io.weft.cli.shell.Terminal;
import io.weft.cli.transfer.FileReceiver;
import io.weft.cli.transfer.SenderQueue;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.lifecycle.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/** Receives files into a folder, and reports each transfer. Closing it only stops new ones. */
final class ReceiveService implements Closeable {
  private final Path folder;
  private final FileReceiver receiver;
  private final boolean json;
  private final CleanupStack listeners = new CleanupStack();

  /** Makes and checks the folder. */
  ReceiveService(Path folder, boolean overwrite, NodeConfig config, boolean json)
      throws IOException {
    this.folder = folder;
    this.receiver = new FileReceiver(folder, overwrite, config);
    this.json = json;
    if (!receiver.keepsPermissions()) {
      Terminal.note(
          "warning: the file system of "
              + folder
              + " ignores permissions, so its mount decides who can read what arrives");
    }
  }

  String description() {
    return "receive into " + folder;
  }

  /** Serves senders in the background. */
  void start(Node node) throws IOException {
    Listener listener = listeners.own(node.listen(FileReceiver.SERVICE));
    SenderQueue queue = new SenderQueue(this::serve);
    Threads.startAcceptor("weft-receive-accept", () -> acceptAll(listener, queue));
  }

  private static void acceptAll(Listener listener, SenderQueue queue) {
    try {
      while (true) {
        Connection connection = listener.accept();
        if (!queue.offer(connection)) {
          Terminal.error(
              "dropped " + connection.peer() + ": too many senders with its ticket are waiting");
          connection.abort();
        }
      }
    } catch (IOException listenerClosed) {
      // The service or its node is stopping.
    }
  }

  private void serve(Connection connection) {
    try {
      receive(connection);
    } catch (IOException | RuntimeException e) {
      Terminal.error(Terminal.explain(e));
      if (ConsoleLog.isVerbose()) {
        Terminal.trace(e);
      }
    }
  }

  /** Receives one transfer, and closes its connection. */
  void receive(Connection connection) throws IOException {
    try (connection;
        TransferReport report = new TransferReport(connection, /* sending= */ false, json)) {
      report.done(receiver.receive(connection, report));
    }
  }

  @Override
  public void close() {
    listeners.close();
  }
}
