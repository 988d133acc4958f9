package io.weft.cli;

import io.weft.ConfigException;
import io.weft.cli.shell.Terminal;
import io.weft.internal.text.Spelling;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The table of commands, and {@code weft} without one. Reading a command's annotations takes
 * milliseconds, so only the one that runs is made.
 */
@Command(
    name = "weft",
    customSynopsis = "weft COMMAND [OPTIONS]",
    description = "Connects any process to any other by name, over the fastest path that works.",
    footer = {
      "  weft demo           see it work on this machine",
      "  weft ping --help    the options of one command",
      "",
      "Exit status: 0 done, 1 failed, 2 wrong usage or a bad file."
    })
final class Commands extends Subcommand {
  /** In the order of the help. */
  private static final List<String> NAMES =
      List.of(
          "demo",
          "init",
          "invite",
          "derive",
          "enrol",
          "tickets",
          "revoke",
          "rendezvous",
          "node",
          "nodes",
          "components",
          "check",
          "collectives",
          "doctor",
          "ping",
          "explain",
          "perf",
          "send",
          "receive",
          "listen",
          "connect",
          "expose",
          "forward",
          "proxy",
          "java",
          "mpirun");

  /** The commands that always join a grid. */
  static final List<String> JOINING =
      List.of(
          "node", "nodes", "ping", "explain", "perf", "send", "receive", "listen", "connect",
          "expose", "forward", "proxy");

  @Option(names = "--version", description = "Print the version.")
  boolean version;

  @Parameters(hidden = true)
  List<String> unknown = new ArrayList<>();

  private static @Nullable Subcommand create(String name) {
    return switch (name) {
      case "demo" -> new DemoCommand();
      case "init" -> new InitCommand();
      case "invite" -> new InviteCommand();
      case "derive" -> new DeriveCommand();
      case "enrol" -> new EnrolCommand();
      case "tickets" -> new TicketsCommand();
      case "revoke" -> new RevokeCommand();
      case "rendezvous" -> new RendezvousCommand();
      case "node" -> new NodeCommand();
      case "nodes" -> new NodesCommand();
      case "components" -> new ComponentsCommand();
      case "check" -> new CheckCommand();
      case "collectives" -> new CollectivesCommand();
      case "doctor" -> new DoctorCommand();
      case "ping" -> new PingCommand();
      case "explain" -> new ExplainCommand();
      case "perf" -> new PerfCommand();
      case "send" -> new SendCommand();
      case "receive" -> new ReceiveCommand();
      case "listen" -> new ListenCommand();
      case "connect" -> new ConnectCommand();
      case "expose" -> new ExposeCommand();
      case "forward" -> new ForwardCommand();
      case "proxy" -> new ProxyCommand();
      case "java" -> new JavaCommand();
      case "mpirun" -> new MpirunCommand();
      default -> null;
    };
  }

  /** Returns the word that stands where a command's name does, or "" if there is none. */
  static String nameIn(List<String> args) {
    for (String arg : args) {
      if (!List.of("--verbose", "--help", "-h").contains(arg)) {
        return arg;
      }
    }
    return "";
  }

  /** Returns the command that {@code args} names, and removes its name from them. */
  static Subcommand take(List<String> args) {
    if (!args.isEmpty() && args.getFirst().equals("help")) {
      args.set(0, "--help");
    }
    String name = nameIn(args);
    Subcommand command = create(name);
    if (command == null) {
      return new Commands();
    }
    args.remove(name);
    return command;
  }

  @Override
  CommandLine parser() {
    CommandLine parser =
        super.parser()
            .setCommandName("weft")
            .setStopAtPositional(true)
            .setUnmatchedOptionsArePositionalParams(true);
    for (String name : NAMES) {
      Subcommand command = create(name);
      if (command != null) {
        parser.addSubcommand(name, command);
      }
    }
    return parser;
  }

  @Override
  int run() throws ConfigException {
    if (!unknown.isEmpty()) {
      throw new ConfigException(usageError(unknown.getFirst()));
    }
    if (version) {
      Terminal.result("weft " + Main.class.getPackage().getImplementationVersion());
      return DONE;
    }
    parser().usage(System.err);
    return USAGE;
  }

  private String usageError(String word) {
    if (word.startsWith("-")) {
      // Its value is left out, since it may be a ticket.
      return "options go after the command, as in: weft %s %s ..."
          .formatted(
              unknown.stream().filter(NAMES::contains).findFirst().orElse("COMMAND"),
              word.split("=", 2)[0]);
    }
    String hint =
        Spelling.nearest(word, NAMES).map(" (did you mean \"%s\"?)"::formatted).orElse("");
    return "unknown command \"%s\"%s: expected one of %s"
        .formatted(word, hint, String.join(", ", NAMES));
  }
}
