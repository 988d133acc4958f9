package io.weft.cli;

import io.weft.Access;
import io.weft.Engine;
import io.weft.NodeConfig;
import io.weft.cli.agent.Agent;
import io.weft.cli.agent.AgentControl;
import io.weft.cli.agent.AgentLog;
import io.weft.cli.agent.AgentProcess;
import io.weft.cli.agent.BackgroundAgent;
import io.weft.cli.shell.Terminal;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.spi.Deadline;
import io.weft.spi.Launcher;
import io.weft.trust.Ticket;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    description = {
      "Start the agent: one background node for this user and host.",
      "It serves what <agent> in the site file lists, and applies edits. exec, connect, ping, send"
          + " and services use it, and need not join. This returns when the agent is ready. If one"
          + " is running, this makes it try again what has failed, such as an SSH login."
    },
    footer = {"  weft up", "  weft up --name workstation --exec"})
final class UpCommand extends Subcommand {
  private static final String DETACH = "--detach-when-ready";
  private static final Duration LOGIN_TIMEOUT = Duration.ofMinutes(3);

  /** The options that name a path, by their variables. */
  private static final Map<String, String> PATH_OPTIONS =
      Map.of(
          "WEFT_TICKET", "--ticket",
          "WEFT_SITE_FILE", "--site-file",
          "WEFT_AUDIT", "--audit",
          "WEFT_PLUGINS", "--plugins");

  @Option(
      names = "--foreground",
      order = 1,
      description = "Stay in the foreground and log to standard error, as systemd expects.")
  boolean foreground;

  @Option(names = DETACH, hidden = true)
  boolean detach;

  @Mixin ExecOptions exec = new ExecOptions();
  @Mixin JoinOptions options = new JoinOptions();
  @Spec @Nullable CommandSpec spec;

  @Override
  int run() throws IOException, InterruptedException {
    NodeConfig config = options.builder().config();
    Optional<Access.Exec> shell = exec.access();
    if (!foreground && !detach && AgentControl.find(config).isEmpty()) {
      return AgentProcess.start(Main.class, argumentsToDetach());
    }
    Optional<BackgroundAgent> claimed =
        foreground || detach ? BackgroundAgent.claim(config) : Optional.empty();
    if (claimed.isPresent()) {
      try (BackgroundAgent background = claimed.get()) {
        background.announceStart(this::exitBeforeReady);
        serve(background, config, shell);
      }
    } else if (foreground) {
      throw new IOException("an agent is already running: stop it first with 'weft down'");
    } else {
      AgentControl running =
          AgentControl.find(config)
              .orElseThrow(
                  () -> new IOException("the agent has just stopped: run 'weft up' again"));
      Terminal.note(
          running.retry(ownOptions(config), UpCommand::logIn) + " is ready, and was already up");
    }
    return DONE;
  }

  /** The agent runs in another folder, and a later option overrides an earlier one. */
  private List<String> argumentsToDetach() throws IOException {
    List<String> args = new ArrayList<>(List.of("up", DETACH));
    args.addAll(Objects.requireNonNull(spec).commandLine().getParseResult().originalArgs());
    args.remove("--");
    AgentProcess.withAbsolutePaths(options.variables())
        .forEach(
            (variable, value) -> {
              if (PATH_OPTIONS.containsKey(variable)) {
                args.add(PATH_OPTIONS.get(variable) + "=" + value);
              }
            });
    return args;
  }

  /** Returns the settings that concern only a serving node, to compare with a running agent's. */
  private List<String> ownOptions(NodeConfig config) {
    List<String> given = new ArrayList<>();
    if (exec.enabled()) {
      given.add(exec.from.isEmpty() ? "--exec" : "--exec-from " + String.join(";", exec.from));
    }
    config.allow().ifPresent(peers -> given.add("--allow " + peers));
    return given;
  }

  private void serve(BackgroundAgent background, NodeConfig config, Optional<Access.Exec> shell)
      throws IOException, InterruptedException {
    // A mistake is reported before the time, and the login, that joining takes.
    ConfiguredServices.read(config.siteFile(), config.environment());
    try (Agent agent = new Agent(options.joinAsForwarder())) {
      ConfiguredServices services = new ConfiguredServices(agent, options, shell);
      services.start();
      Path file = AgentLog.path(config);
      AgentLog log = new AgentLog(file);
      String where = detach ? openLog(log, file, agent.node().name()) : "standard error";
      background.start(
          agent, new BackgroundAgent.Setup(ownOptions(config), services::refresh, where));
      Terminal.note(agent.node().name() + " is ready");
      if (detach) {
        AgentProcess.detach(log);
      }
      background.run(agent);
      Terminal.note(agent.node().name() + " has stopped");
    }
  }

  /**
   * To the {@code weft up} that waits for a detached agent, status 0 would say that it is ready.
   */
  private void exitBeforeReady() {
    Terminal.note("'weft down' has stopped the agent before it was ready");
    System.exit(detach ? FAILED : DONE);
  }

  private static String openLog(AgentLog log, Path file, String name) {
    try {
      log.append(name + " has started, as process " + ProcessHandle.current().pid());
      return file.toString();
    } catch (IOException e) {
      Terminal.note("warning: the agent cannot write its log: " + Terminal.explain(e));
      return file + ", which could not be written";
    }
  }

  private static Closeable logIn(NodeConfig config) throws IOException {
    CleanupStack login = new CleanupStack();
    try {
      Launcher launcher = ServiceLoader.load(Launcher.class).iterator().next();
      Engine.WayOut way =
          login.own(login.own(launcher.launch(config.plugins())).engine().wayOut(config));
      login.add(
          way.dial(
              Ticket.load(config.ticket()).rendezvous().getFirst(), Deadline.after(LOGIN_TIMEOUT)));
      return login;
    } catch (IOException | RuntimeException e) {
      login.close();
      throw e;
    }
  }
}
