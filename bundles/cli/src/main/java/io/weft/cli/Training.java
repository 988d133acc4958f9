package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.Weft;
import io.weft.cli.agent.Agent;
import io.weft.cli.agent.BackgroundAgent;
import io.weft.cli.exec.ChildEnvironment;
import io.weft.cli.exec.ExecServer;
import io.weft.cli.shell.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Runs a command in a throwaway grid on loopback, which has an agent and a node called {@code
 * target}. The build records {@link TrainingRun} this way for its AOT cache. The grid stays in this
 * process so that the cache holds only what a command needs.
 */
final class Training {
  private Training() {}

  public static void main(String[] command) throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory("weft-training-");
    int status = Subcommand.FAILED;
    try (Grid grid = Weft.localGrid()) {
      Map<String, String> variables = variables(grid, folder);
      NodeBuilder joining = new NodeBuilder(variables);
      try (BackgroundAgent background = BackgroundAgent.claim(joining.config()).orElseThrow();
          Agent agent = new Agent(joining.join())) {
        background.start(agent, new BackgroundAgent.Setup(List.of(), List::of, ""));
        serveCommands(agent, grid.join("target"), folder);
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        builder.redirectInput(ProcessBuilder.Redirect.PIPE).environment().clear();
        builder.environment().putAll(variables);
        Process process = builder.start();
        if (process.waitFor(2, TimeUnit.MINUTES)) {
          status = process.exitValue();
        }
        process.destroyForcibly();
      }
    } finally {
      Files.deleteIfExists(folder);
    }
    System.exit(status);
  }

  /** Hides the user's own settings and agent. */
  private static Map<String, String> variables(Grid grid, Path folder) {
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.keySet().removeIf(name -> name.startsWith("WEFT_"));
    variables.put("WEFT_TICKET", grid.ticket(Grid.SITE));
    variables.put("WEFT_INTERFACES", "lo*");
    variables.put("no_proxy", "*");
    variables.put("XDG_CONFIG_HOME", folder.toString());
    return variables;
  }

  private static void serveCommands(Agent agent, Node target, Path folder) throws IOException {
    ChildEnvironment environment = ChildEnvironment.inherited().with("SHELL", "/bin/sh");
    try {
      agent.own(
          ExecServer.start(
              target, ExecServer.access(""), environment, Optional.of(folder), Optional.empty()));
    } catch (ConfigException forbiddenByThePolicy) {
      Terminal.error(Terminal.explain(forbiddenByThePolicy));
    }
  }
}
