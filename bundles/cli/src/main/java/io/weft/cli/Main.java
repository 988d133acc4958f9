package io.weft.cli;

import io.weft.ConfigException;
import io.weft.NodeBuilder;
import io.weft.cli.agent.AgentConnector;
import io.weft.cli.jvm.CarrierThreads;
import io.weft.cli.shell.ConsoleLog;
import io.weft.cli.shell.Terminal;
import io.weft.internal.lifecycle.ExitTasks;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Secrets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Runs one command, and turns its outcome into a message and an exit status. */
public final class Main {
  private Main() {}

  /** Runs {@code weft ARGS...} and exits. */
  public static void main(String[] args) {
    // picocli would otherwise look for Groovy, and load JDBC for converters that nothing uses.
    System.setProperty("picocli.disable.closures", "true");
    System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
    // A host may run dozens of nodes, but only one rendezvous, which can use every core.
    if (!Commands.nameIn(List.of(args)).equals("rendezvous")) {
      CarrierThreads.limit();
    }
    preloadFramework(List.of(args));
    int status = run(args);
    if (System.out.checkError() && status == Subcommand.DONE) {
      Terminal.error("cannot write to standard output");
      status = Subcommand.FAILED;
    }
    System.exit(status);
  }

  /**
   * Starts the OSGi framework while picocli loads, if the command will use the default plug-in
   * folder. The lease lasts as long as the process.
   */
  private static void preloadFramework(List<String> args) {
    if (args.isEmpty() || !willJoin(args.getFirst())) {
      return;
    }
    for (String arg : args) {
      if (arg.startsWith("--plugins") || arg.equals("--help") || arg.equals("-h")) {
        return;
      }
    }
    Threads.startDaemon(
        "weft-head-start",
        () -> {
          try {
            new PluginsOption().launch();
          } catch (IOException e) {
            // The command's own launch fails in the same way, and reports it.
          }
        });
  }

  private static boolean willJoin(String command) {
    try {
      return Commands.is(Subcommand.Joining.class, command)
          || (Commands.is(Subcommand.Connecting.class, command)
              && !AgentConnector.isLikely(new NodeBuilder(System.getenv()).config()));
    } catch (ConfigException reportedByTheCommand) {
      return false;
    }
  }

  private static int run(String[] args) {
    List<String> rest = new ArrayList<>(List.of(args));
    Subcommand command = Commands.take(rest);
    CommandLine parser = command.parser();
    try {
      refuseTickets(rest);
      if (CommandLine.printHelpIfRequested(parser.parseArgs(rest.toArray(new String[0])))) {
        return Subcommand.DONE;
      }
      ConsoleLog.setVerbose(command.verbose);
      return command.run();
    } catch (ParameterException e) {
      Terminal.error(usageError(e));
      UnmatchedArgumentException.printSuggestions(e, parser.getErr());
      Terminal.note("Try '" + parser.getCommandSpec().qualifiedName() + " --help'.");
      return command.failureStatus(Subcommand.USAGE);
    } catch (UncheckedIOException e) {
      return command.failureStatus(fail(e.getCause() == null ? e : e.getCause(), command.verbose));
    } catch (Exception | LinkageError | OutOfMemoryError e) {
      return command.failureStatus(fail(e, command.verbose));
    }
  }

  /** Other users can read the command line, and a command could pass an argument on. */
  private static void refuseTickets(List<String> args) throws ConfigException {
    if (Secrets.holdsTicket(String.join(" ", args))) {
      throw new ConfigException(
          "an argument holds a ticket's text, which other users can see in the process list; save"
              + " it in a file with mode 600 and give the file's name, or put it in WEFT_TICKET");
    }
  }

  /** Leaves out what follows an unknown option, since that may be a token or a password. */
  private static String usageError(ParameterException failure) {
    if (failure instanceof UnmatchedArgumentException unmatched && unmatched.isUnknownOption()) {
      return "Unknown option: '" + unmatched.getUnmatched().getFirst().split("=", 2)[0] + "'";
    }
    return Text.reason(failure);
  }

  private static int fail(Throwable failure, boolean verbose) {
    // After a signal the exit closes the nodes, so failures are expected.
    if (!ExitTasks.hasBegun()) {
      Terminal.error(Terminal.explain(failure));
    }
    if (verbose) {
      Terminal.trace(failure);
    }
    return failure instanceof ConfigException || failure instanceof IllegalArgumentException
        ? Subcommand.USAGE
        : Subcommand.FAILED;
  }
}
