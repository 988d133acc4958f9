package io.weft.cli;

import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.cli.agent.AgentControl;
import io.weft.cli.agent.StartingAgent;
import io.weft.cli.setup.SshSetup;
import io.weft.cli.shell.Terminal;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description = {
      "Stop the agent.",
      "It waits until the peers have what was sent, and exits with 1 if something was lost. Open"
          + " connections are reset."
    },
    footer = {"  weft down", "  weft down --ssh login.example.org"})
final class DownCommand extends Subcommand {
  @Option(
      names = "--ssh",
      paramLabel = "HOST",
      description = "Stop the rendezvous that 'weft init --ssh' started there, and not the agent.")
  @Nullable String ssh;

  @Override
  int run() throws IOException, InterruptedException {
    if (ssh != null) {
      try (Launcher.Lease lease = new PluginsOption().launch();
          SshSetup setup = new SshSetup(ssh, lease.engine())) {
        Terminal.note(
            setup.stop()
                ? "the rendezvous on " + ssh + " has stopped"
                : "no rendezvous is running on " + ssh);
      }
      return DONE;
    }
    NodeConfig config = Weft.builder().config();
    if (StartingAgent.stop(config).isPresent()) {
      Terminal.note("the agent has stopped before it was ready");
      return DONE;
    }
    Optional<AgentControl> agent = AgentControl.find(config);
    Terminal.note(agent.isPresent() ? agent.get().down() + " has stopped" : "no agent is running");
    return DONE;
  }
}
