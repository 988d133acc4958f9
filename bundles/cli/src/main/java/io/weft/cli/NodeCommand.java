package io.weft.cli;

import io.weft.Listener;
import io.weft.Node;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "node",
    description = "Stay joined, and answer ping and perf.",
    footer = "  weft node --ticket lyon.ticket --name solver")
final class NodeCommand extends Subcommand {
  @Mixin JoinOptions options = new JoinOptions();

  @Override
  int run() throws IOException {
    try (Node node = options.join();
        Listener listener = node.listen(Perf.SERVICE)) {
      Terminal.note(node.name() + " is ready");
      new PerfServer().serve(listener);
    }
    throw new IOException("the node has left the grid");
  }
}
