package io.weft.cli;

import io.weft.Access;
import io.weft.Listener;
import io.weft.Node;
import io.weft.cli.exec.ExecServer;
import io.weft.cli.measure.PerfClient;
import io.weft.cli.measure.PerfServer;
import io.weft.cli.shell.Terminal;
import io.weft.cli.status.NodeStatus;
import io.weft.cli.status.StatusServer;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    description = "Run a node that answers ping and perf.",
    footer = "  weft node --ticket lyon.ticket --name solver")
final class NodeCommand extends Subcommand implements Subcommand.Joining {
  @Mixin ExecOptions exec = new ExecOptions();
  @Mixin HttpOptions http = new HttpOptions();
  @Mixin JoinOptions options = new JoinOptions();

  @Override
  int run() throws IOException {
    http.check();
    Access.Exec callers = exec.access().orElse(null);
    try (Node node = options.join();
        Listener listener = node.listen(PerfClient.SERVICE, Access.DEFAULT);
        ExecServer _ = callers == null ? null : ExecOptions.serve(node, callers, options);
        StatusServer _ = http.serve(new NodeStatus(node), options.auditLog())) {
      Terminal.note(node.name() + " is ready");
      new PerfServer().serve(listener);
    }
    throw new IOException("the node has left the grid");
  }
}
