package io.weft.cli;

import io.weft.ConfigException;
import io.weft.cli.shell.Terminal;
import io.weft.internal.text.Spelling;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The command table, which also runs {@code weft} without a command. Parsing a command's
 * annotations takes milliseconds, so only the command that runs is created.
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
  /** In the order of the help. The class of {@code ping} is {@link PingCommand}, and so on. */
  private static final List<String> NAMES =
      List.of(
          """
    demo init invite derive enrol tickets revoke rendezvous node nodes services components check
    collectives doctor ping explain perf send receive listen connect exec expose forward proxy
    up status down run java mpirun"""
              .split("\\s"));

  @Option(names = "--version", description = "Print the version.")
  boolean version;

  @Parameters(hidden = true)
  List<String> unknown = new ArrayList<>();

  private static Class<? extends Subcommand> type(String name) {
    String type =
        "io.weft.cli." + Character.toUpperCase(name.charAt(0)) + name.substring(1) + "Command";
    return Class.forName(Commands.class.getModule(), type).asSubclass(Subcommand.class);
  }

  private static Subcommand create(String name) {
    try {
      return type(name).getDeclaredConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot create the command " + name, e);
    }
  }

  /** Returns whether this word names a command of that kind. */
  static boolean is(Class<?> kind, String word) {
    return NAMES.contains(word) && kind.isAssignableFrom(type(word));
  }

  /** Returns the argument in the position of the command's name, or "" if there is none. */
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
    if (!NAMES.contains(name)) {
      return new Commands();
    }
    args.remove(name);
    return create(name);
  }

  @Override
  CommandLine parser() {
    CommandLine parser =
        super.parser()
            .setCommandName("weft")
            .setStopAtPositional(true)
            .setUnmatchedOptionsArePositionalParams(true);
    NAMES.forEach(name -> parser.addSubcommand(name, create(name)));
    return parser;
  }

  @Override
  int run() throws ConfigException {
    if (!unknown.isEmpty()) {
      throw new ConfigException(usageError(unknown.getFirst()));
    }
    if (version) {
      Terminal.result("weft " + Commands.class.getPackage().getImplementationVersion());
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
