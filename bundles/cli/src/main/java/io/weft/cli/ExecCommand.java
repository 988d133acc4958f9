package io.weft.cli;

import io.weft.Access;
import io.weft.ConfigException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.cli.agent.Connector;
import io.weft.cli.exec.ExecServer;
import io.weft.cli.exec.RemoteCommand;
import io.weft.cli.exec.RemoteCommand.TerminalChoice;
import io.weft.cli.shell.ConsoleLog;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Glob;
import io.weft.mpi.job.JobAccess;
import io.weft.spi.Deadline;
import io.weft.spi.Secrets;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    customSynopsis = "weft exec [OPTIONS] NODE [--] [COMMAND...]",
    description = {
      "Run a command, or open a shell, on a node that was started with --exec.",
      "It follows ssh's conventions. Everything after NODE is the command, which the remote user's"
          + " shell runs. It exits with the command's status, or 255 if Weft itself failed."
    },
    footer = {
      "  weft exec hpc.lyon squeue --me",
      "  weft exec -t hpc.lyon top",
      "  rsync -a -e 'weft exec' hpc.lyon:results/ results/"
    })
final class ExecCommand extends Subcommand implements Subcommand.Connecting {
  private static final int WEFT_FAILED = 255;
  private static final Duration LOOKUP_INTERVAL = Duration.ofMillis(250);
  private static final List<String> PLAIN_FLAGS =
      List.of("-t", "-T", "-n", "-G", "-4", "-6", "-a", "-C", "-q", "-x");
  private static final List<String> PLAIN_OPTIONS = List.of("-l", "-o", "-p");

  @Parameters(
      paramLabel = "NODE [COMMAND...]",
      hideParamSyntax = true,
      description = "[USER@]NAME.SITE or the host label NAME-SITE, then the command.")
  List<String> words = new ArrayList<>();

  @Option(names = "-t", order = 1, description = "Give the command a terminal.")
  boolean[] terminal = {};

  @Option(names = "-T", order = 2, description = "Give a shell no terminal.")
  boolean noTerminal;

  @Option(names = "-n", order = 3, description = "Do not read standard input.")
  boolean noInput;

  @Option(
      names = "-l",
      paramLabel = "USER",
      order = 4,
      description = "Fail unless the node runs as this Unix user.")
  String user = "";

  @Option(
      names = "-o",
      paramLabel = "OPTION",
      order = 5,
      description = "SendEnv=PATTERN passes on those variables. Other options of ssh are ignored.")
  List<String> sshOptions = new ArrayList<>();

  @Option(
      names = JobAccess.OPTION,
      paramLabel = "OWNERS",
      order = 6,
      description = "Other owners whose node NODE may be. Default: WEFT_JOB_WITH.")
  List<String> with = new ArrayList<>();

  /** With this, git asks whether the program takes the options of OpenSSH. */
  @Option(names = "-G", hidden = true)
  boolean onlyCheck;

  /** What callers of ssh pass, and what means nothing here. */
  @Option(
      names = {"-4", "-6", "-a", "-C", "-q", "-x"},
      hidden = true)
  boolean[] ignoredFlags = {};

  @Option(names = "-p", hidden = true)
  String ignoredPort = "";

  @Mixin JoinOptions options = new JoinOptions();

  @Override
  CommandLine parser() {
    return super.parser().setStopAtPositional(true);
  }

  /** Takes the options that rsync, git and MPI launchers give ssh, if each is a word of its own. */
  @Override
  boolean takePlain(List<String> args) {
    int node = 0;
    while (node < args.size() && args.get(node).startsWith("-")) {
      if (PLAIN_FLAGS.contains(args.get(node))) {
        node++;
      } else if (PLAIN_OPTIONS.contains(args.get(node))
          && node + 1 < args.size()
          && !args.get(node + 1).startsWith("-")) {
        node += 2;
      } else {
        return false;
      }
    }
    if (node == args.size()) {
      return false;
    }
    for (Iterator<String> given = args.subList(0, node).iterator(); given.hasNext(); ) {
      switch (given.next()) {
        case "-t" -> terminal = new boolean[] {true};
        case "-T" -> noTerminal = true;
        case "-n" -> noInput = true;
        case "-G" -> onlyCheck = true;
        case "-l" -> user = given.next();
        case "-o" -> sshOptions.add(given.next());
        case "-p" -> ignoredPort = given.next();
        default -> {}
      }
    }
    return words.addAll(args.subList(node, args.size()));
  }

  @Override
  int failureStatus(int usual) {
    return WEFT_FAILED;
  }

  @Override
  int run() throws IOException, InterruptedException {
    if (words.isEmpty()) {
      throw new ConfigException("name the node: weft exec NODE [COMMAND...]");
    }
    if (onlyCheck) {
      return DONE;
    }
    int at = words.getFirst().lastIndexOf('@');
    String node = words.getFirst().substring(at + 1);
    boolean mayBeLabel = node.contains("-") && !node.contains(".");
    if (!mayBeLabel) {
      JoinOptions.checkPeer(node);
    }
    RemoteCommand command = command(at < 0 ? user : words.getFirst().substring(0, at));
    String owners =
        with.isEmpty()
            ? System.getenv().getOrDefault(JobAccess.VARIABLE, "")
            : String.join(";", with);
    Access.Owners others = Access.Owners.parse(owners, JobAccess.OPTION);
    try (Connector connector = options.connector()) {
      String peer = mayBeLabel ? resolve(connector, node) : node;
      Connection connection =
          JoinOptions.connect(connector, peer, ExecServer.SERVICE, "start it with --exec");
      checkOwner(connection, connector.owner(), others);
      if (verbose) {
        ConsoleLog.debug("connected to " + connection.peer() + " over " + connection.assembly());
      }
      return command.run(
          connection,
          () ->
              checkOwner(
                  connector.connect(
                      connection.peer(),
                      ExecServer.BULK_SERVICE,
                      ConnectOptions.DEFAULTS.withWait(Duration.ZERO)),
                  connector.owner(),
                  others));
    }
  }

  /** Returns the word itself if no node has it, since connecting then suggests what exists. */
  private String resolve(Connector connector, String word) throws IOException {
    Duration wait = options.builder().config().waitFor();
    Deadline deadline = Deadline.after(wait);
    Optional<String> found = connector.resolve(word);
    while (found.isEmpty() && wait.isPositive()) {
      if (deadline.expired()) {
        throw new IOException(
            "no node with the name or host label %s came within %s s"
                .formatted(word, wait.toSeconds()));
      }
      Threads.sleep(LOOKUP_INTERVAL);
      found = connector.resolve(word);
    }
    return found.orElse(word);
  }

  /**
   * Any wide ticket can take any name in its site, so the name alone does not say who gets this.
   */
  private static Connection checkOwner(Connection connection, String owner, Access.Owners others)
      throws IOException {
    if (!others.admits(owner, connection.peerOwner())) {
      connection.abort();
      throw new IOException(
          "%s has another owner; to run commands there, give %s '%s'"
              .formatted(connection.peer(), JobAccess.OPTION, connection.peerOwner()));
    }
    return connection;
  }

  private RemoteCommand command(String remoteUser) throws ConfigException {
    int first = words.size() > 1 && words.get(1).equals("--") ? 2 : 1;
    if (first == 1 && words.size() > 1 && words.get(1).startsWith("-")) {
      throw new ConfigException(
          "write %s before the node: everything after the node is the command"
              .formatted(words.get(1)));
    }
    ArgumentBytes arguments = new ArgumentBytes();
    List<byte[]> line = new ArrayList<>();
    for (String word : words.subList(first, words.size())) {
      line.add(arguments.of(word));
    }
    TerminalChoice choice =
        noTerminal
            ? TerminalChoice.NEVER
            : terminal.length > 0 ? TerminalChoice.ALWAYS : TerminalChoice.AUTO;
    return new RemoteCommand(line, remoteUser, sentVariables(), choice, !noInput);
  }

  /** A ticket is never among them, whatever the pattern. */
  private Map<String, String> sentVariables() {
    Map<String, String> sent = new HashMap<>();
    for (String option : sshOptions) {
      List<String> parts = List.of(option.strip().split("[\\s=]+"));
      if (!parts.isEmpty() && parts.getFirst().equalsIgnoreCase("SendEnv")) {
        for (String pattern : parts.subList(1, parts.size())) {
          for (Map.Entry<String, String> variable : System.getenv().entrySet()) {
            if (new Glob(pattern).matches(variable.getKey())
                && !Secrets.holdsTicket(variable.getValue())) {
              sent.put(variable.getKey(), variable.getValue());
            }
          }
        }
      }
    }
    return sent;
  }
}
