package io.weft.cli;

import io.weft.Access;
import io.weft.Node;
import io.weft.cli.agent.Agent;
import io.weft.cli.measure.PerfServer;
import io.weft.cli.shell.Terminal;
import io.weft.cli.status.NodeStatus;
import io.weft.cli.status.StatusServer;
import java.io.IOException;
import java.util.Optional;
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
  int run() throws IOException, InterruptedException {
    http.check();
    Optional<Access.Exec> callers = exec.access();
    try (Agent agent = new Agent(options.join())) {
      Node node = agent.node();
      agent.own(PerfServer.start(node));
      if (callers.isPresent()) {
        agent.own(ExecOptions.serve(node, callers.get(), options));
      }
      try (StatusServer _ = http.serve(new NodeStatus(node), options.auditLog())) {
        Terminal.note(node.name() + " is ready");
        agent.await();
      }
    }
    return DONE;
  }
}
