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
import io.weft.internal.lifecycle.CleanupStack;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The throwaway grid on loopback in which {@link Training} records commands. It has an agent, and a
 * node called {@code target} that runs commands and receives files. It stays outside the recorded
 * processes, so that each cache holds only what a command needs.
 */
final class TrainingGrid implements Closeable {
  private final CleanupStack parts = new CleanupStack();
  private final Map<String, String> variables = new HashMap<>(System.getenv());

  /** Starts the grid, which writes only in that folder. */
  void start(Path folder) throws IOException {
    Grid grid = parts.own(Weft.localGrid());
    // The user's own settings and agent are hidden.
    variables.keySet().removeIf(name -> name.startsWith("WEFT_"));
    variables.put("WEFT_TICKET", grid.ticket(Grid.SITE));
    variables.put("WEFT_INTERFACES", "lo*");
    variables.put("no_proxy", "*");
    variables.put("XDG_CONFIG_HOME", folder.resolve("config").toString());
    variables.put("XDG_STATE_HOME", folder.resolve("state").toString());

    NodeBuilder joining = new NodeBuilder(variables);
    BackgroundAgent background = parts.own(BackgroundAgent.claim(joining.config()).orElseThrow());
    Agent agent = parts.own(new Agent(joining.join()));
    background.start(agent, new BackgroundAgent.Setup(List.of(), List::of, ""));

    Node target = new NodeBuilder(variables).name("target").join();
    parts.own(target);
    ChildEnvironment environment = ChildEnvironment.inherited().with("SHELL", "/bin/sh");
    try {
      parts.own(
          ExecServer.start(
              target, ExecServer.access(""), environment, Optional.of(folder), Optional.empty()));
      parts
          .own(new ReceiveService(folder.resolve("inbox"), true, joining.config(), false))
          .start(target);
    } catch (ConfigException forbiddenByThePolicy) {
      Terminal.error(Terminal.explain(forbiddenByThePolicy));
    }
  }

  /** Returns the whole environment of a process that uses this grid. */
  Map<String, String> variables() {
    return variables;
  }

  @Override
  public void close() {
    parts.close();
  }
}
