package io.weft.cli;

import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.cli.agent.AgentControl;
import io.weft.cli.agent.AgentLog;
import io.weft.internal.text.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    description = {
      "Show the agent's rendezvous, services, peers and problems.",
      "It exits with 1 if no agent is running."
    },
    footer = {"  weft status", "  weft status --json"})
final class StatusCommand extends Subcommand {
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    NodeConfig config = Weft.builder().config();
    Optional<AgentControl> agent = AgentControl.find(config);
    if (agent.isEmpty()) {
      if (json.enabled) {
        new Json().put("running", false).print();
      }
      Path log = AgentLog.path(config);
      throw new IOException(
          "no agent is running: start one with 'weft up'"
              + (Files.exists(log) ? ". The last one's log is " + log : ""));
    }
    // The agent has escaped both forms, and a JSON object may be longer than any message.
    System.out.println(agent.get().status(json.enabled));
    return DONE;
  }
}
