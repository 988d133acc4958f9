package io.weft.cli;

import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.cli.agent.AgentControl;
import io.weft.cli.agent.AgentLog;
import io.weft.cli.agent.StartingAgent;
import io.weft.internal.text.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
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
    OptionalLong starting = StartingAgent.find(config);
    Optional<AgentControl> agent = AgentControl.find(config);
    if (agent.isEmpty()) {
      if (json.enabled) {
        Json report = new Json().put("running", false);
        starting.ifPresent(pid -> report.put("starting", true).put("pid", pid));
        report.print();
      }
      if (starting.isPresent()) {
        throw new IOException(
            "the agent is not ready: process %s is still logging in or joining. Look at the terminal of 'weft up', or stop it with 'weft down'"
                .formatted(starting.getAsLong()));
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
