package io.weft.cli;

import io.weft.internal.text.Text;
import io.weft.spi.Quantities;
import io.weft.trust.HostPortParser;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/**
 * The base class of every command. In a command's annotation, the first line of the description is
 * its summary and the footer holds its examples.
 */
@Command(
    sortOptions = false,
    abbreviateSynopsis = true,
    descriptionHeading = "%n",
    parameterListHeading = "%n",
    optionListHeading = "%nOptions:%n",
    commandListHeading = "%nCommands:%n",
    footerHeading = "%nExamples:%n")
abstract class Subcommand {
  static final int DONE = 0;
  static final int FAILED = 1;
  static final int USAGE = 2;

  /** Marks a command that always joins a grid, so that the framework can be started early. */
  interface Joining {}

  /** Marks a command that uses a running agent if it can, and otherwise joins. */
  interface Connecting {}

  @Option(names = "--verbose", order = 98, description = "Print debug messages and stack traces.")
  boolean verbose;

  @Option(
      names = {"-h", "--help"},
      order = 99,
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  /**
   * Does the work and returns the exit status. A {@link io.weft.ConfigException} or an {@link
   * IllegalArgumentException} ends in {@link #USAGE}, and any other in {@link #FAILED}.
   */
  abstract int run() throws IOException, InterruptedException;

  /**
   * Returns the exit status for a failure of Weft's own, which would otherwise be {@code usual}.
   */
  int failureStatus(int usual) {
    return usual;
  }

  /**
   * Takes arguments that need no parser, and tells whether these were such. picocli takes 50 ms to
   * read a command's annotations. If this returns false, it has changed nothing.
   */
  boolean takePlain(List<String> args) {
    return false;
  }

  /** Tells whether there are arguments, and none of them is an option. */
  static boolean areOperands(List<String> args) {
    return !args.isEmpty() && args.stream().noneMatch(arg -> arg.startsWith("-"));
  }

  /** Returns a parser that fills in this command's fields. */
  CommandLine parser() {
    String name = getClass().getSimpleName().replace("Command", "").toLowerCase(Locale.ROOT);
    return new CommandLine(this)
        .setCommandName("weft " + name)
        .setExpandAtFiles(false)
        .setOverwrittenOptionsAllowed(true)
        .setUsageHelpLongOptionsMaxWidth(26)
        .registerConverter(
            InetSocketAddress.class, text -> Converters.convert(HostPortParser::parse, text))
        .registerConverter(Duration.class, text -> Converters.convert(Quantities::duration, text));
  }

  /** A class of its own, so that verifying a command loads nothing of picocli. */
  private static final class Converters {
    /** Applies {@code reader} so that picocli reports its error under the option's name. */
    static <T> T convert(Function<String, T> reader, String text) {
      try {
        return reader.apply(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(Text.reason(e));
      }
    }
  }
}
