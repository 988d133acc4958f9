package io.weft.cli;

import io.weft.Access;
import io.weft.Node;
import io.weft.cli.exec.ChildEnvironment;
import io.weft.cli.exec.ExecServer;
import io.weft.cli.shell.Terminal;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The options with which a node serves {@code weft exec}. */
final class ExecOptions {
  @Option(
      names = "--exec",
      order = 20,
      description = "Give this owner's nodes a shell here, through 'weft exec'.")
  boolean exec;

  @Option(
      names = ExecServer.OPTION,
      paramLabel = "OWNERS",
      order = 21,
      description = "As --exec, and also for every ticket of these owners.")
  List<String> from = new ArrayList<>();

  /** Returns whether either option was given. */
  boolean enabled() {
    return exec || !from.isEmpty();
  }

  /**
   * Returns who may run commands, if anybody may.
   *
   * @throws IllegalArgumentException if an owner is a pattern
   */
  Optional<Access.Exec> access() {
    return enabled() ? Optional.of(ExecServer.access(String.join(";", from))) : Optional.empty();
  }

  /** Serves commands in the home folder, and prints who gains a shell. */
  static ExecServer serve(Node node, Access.Exec access, JoinOptions options) throws IOException {
    ExecServer server =
        ExecServer.start(
            node, access, ChildEnvironment.inherited(), Optional.empty(), options.auditLog());
    Terminal.note(server.description());
    return server;
  }
}
