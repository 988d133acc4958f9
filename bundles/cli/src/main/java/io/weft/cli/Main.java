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
import io.weft.mpi.job.PrivateGrid;
import io.weft.spi.Secrets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Runs one command, and turns its outcome into a message and an exit status. */
public final class Main {
  private static boolean preloading;

  private Main() {}

  /** Runs {@code weft ARGS...} and exits. */
  public static void main(String[] args) {
    int status = execute(args);
    if (JoinOptions.hasUsedAgent() && !preloading) {
      // There is no shutdown hook to run, and exit() would search every jar for a logger.
      Runtime.getRuntime().halt(status);
    }
    System.exit(status);
  }

  /** Runs {@code weft ARGS...}, and returns its exit status. */
  static int execute(String... args) {
    // A command makes few reflective calls, and would generate a class for each.
    System.setProperty("jdk.reflect.useNativeAccessorOnly", "true");
    nameSelectorProvider();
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
    return status;
  }

  /** The JDK would open every jar to look for another one, before the first socket. */
  private static void nameSelectorProvider() {
    for (String name :
        List.of("sun.nio.ch.EPollSelectorProvider", "sun.nio.ch.KQueueSelectorProvider")) {
      if (Class.forName(Object.class.getModule(), name) != null) {
        System.getProperties().putIfAbsent("java.nio.channels.spi.SelectorProvider", name);
        return;
      }
    }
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
    preloading = true;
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
          || (command.equals("mpirun") && !PrivateGrid.isNeeded(System.getenv()))
          || (Commands.is(Subcommand.Connecting.class, command)
              && !AgentConnector.isLikely(new NodeBuilder(System.getenv()).config()));
    } catch (ConfigException reportedByTheCommand) {
      return false;
    }
  }

  private static int run(String[] args) {
    List<String> rest = new ArrayList<>(List.of(args));
    Subcommand command = Commands.take(rest);
    try {
      refuseTickets(rest);
      if (!command.takePlain(rest)) {
        OptionalInt status = Arguments.parse(command, rest);
        if (status.isPresent()) {
          return status.getAsInt();
        }
      }
      ConsoleLog.setVerbose(command.verbose);
      return command.run();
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

  /** A class of its own, so that a command that needs no parser loads nothing of picocli. */
  private static final class Arguments {
    /** Fills in a command, or returns the exit status after printing its help or a mistake. */
    static OptionalInt parse(Subcommand command, List<String> args) {
      CommandLine parser = command.parser();
      try {
        return CommandLine.printHelpIfRequested(parser.parseArgs(args.toArray(new String[0])))
            ? OptionalInt.of(Subcommand.DONE)
            : OptionalInt.empty();
      } catch (ParameterException e) {
        Terminal.error(usageError(e));
        UnmatchedArgumentException.printSuggestions(e, parser.getErr());
        Terminal.note("Try '" + parser.getCommandSpec().qualifiedName() + " --help'.");
        return OptionalInt.of(command.failureStatus(Subcommand.USAGE));
      }
    }

    /** Leaves out what follows an unknown option, since that may be a token or a password. */
    private static String usageError(ParameterException failure) {
      if (failure instanceof UnmatchedArgumentException unmatched && unmatched.isUnknownOption()) {
        return "Unknown option: '" + unmatched.getUnmatched().getFirst().split("=", 2)[0] + "'";
      }
      return Text.reason(failure);
    }
  }
}
