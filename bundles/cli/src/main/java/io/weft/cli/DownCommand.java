package io.weft.cli;

import io.weft.Weft;
import io.weft.cli.agent.AgentControl;
import io.weft.cli.shell.Terminal;
import java.io.IOException;
import java.util.Optional;
import picocli.CommandLine.Command;

@Command(
    description = {
      "Stop the agent.",
      "It waits until the peers have what was sent, and exits with 1 if something was lost. Open"
          + " connections are reset."
    },
    footer = "  weft down")
final class DownCommand extends Subcommand {
  @Override
  int run() throws IOException {
    Optional<AgentControl> agent = AgentControl.find(Weft.builder().config());
    Terminal.note(agent.isPresent() ? agent.get().down() + " has stopped" : "no agent is running");
    return DONE;
  }
}
