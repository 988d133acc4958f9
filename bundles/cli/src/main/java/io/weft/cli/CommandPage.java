package io.weft.cli;

import static io.weft.cli.Markdown.code;
import static io.weft.cli.Markdown.plain;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.UsageMessageSpec;

/** Generates the command reference. Options that many commands share are listed once. */
final class CommandPage {
  private static final List<String> HEADINGS = List.of("Argument", "Meaning");

  private final Markdown page = new Markdown();
  private final List<List<String>> common =
      rows(CommandSpec.forAnnotatedObject(new CommonOptions()));
  private final List<List<String>> joining =
      rows(CommandSpec.forAnnotatedObject(new JoinOptions()));

  String write(Map<String, CommandLine> commands) {
    List<List<String>> index = new ArrayList<>();
    commands.forEach(
        (name, command) ->
            index.add(List.of(Markdown.link(name), plain(usage(command).description()[0]))));
    page.block("# Command reference")
        .block(
            "[Commands](../getting-started/command-line.md) explains their use, output and exit status.")
        .table(List.of("Command", "Does"), index)
        .block("## Options of every command")
        .table(HEADINGS, common)
        .block("## Options of joining")
        .table(HEADINGS, joining);
    commands.forEach(this::describe);
    return page.toString();
  }

  private void describe(String name, CommandLine command) {
    List<List<String>> rows = new ArrayList<>(rows(command.getCommandSpec()));
    rows.removeAll(common);
    if (rows.containsAll(joining)) {
      rows.removeAll(joining);
      rows.add(List.of("and", "the [options of joining](#options-of-joining)"));
    }
    Help help = new Help(command.getCommandSpec(), Help.defaultColorScheme(Help.Ansi.OFF));
    page.block("## " + name)
        .block(code(help.synopsis(0).strip().replaceAll("\\s+", " ")))
        .block(plain(usage(command).description()))
        .table(HEADINGS, rows);
    String examples = help.footer().stripTrailing().stripIndent();
    if (!examples.isEmpty()) {
      page.block("```sh\n" + examples + "\n```");
    }
  }

  private static UsageMessageSpec usage(CommandLine command) {
    return command.getCommandSpec().usageMessage().width(200);
  }

  private static List<List<String>> rows(CommandSpec command) {
    return Stream.<ArgSpec>concat(
            command.positionalParameters().stream(), command.options().stream())
        .filter(argument -> !argument.hidden())
        .map(argument -> List.of(code(label(argument)), meaning(argument)))
        .toList();
  }

  private static String label(ArgSpec argument) {
    return argument instanceof OptionSpec option
        ? String.join(", ", option.names())
            + (option.arity().max() == 0 ? "" : " " + option.paramLabel())
        : argument.paramLabel();
  }

  private static String meaning(ArgSpec argument) {
    return (argument.isOption() && argument.required() ? "Required. " : "")
        + plain(argument.description());
  }

  /** A command with only the options that every command inherits. */
  private static final class CommonOptions extends Subcommand {
    @Override
    int run() {
      return USAGE;
    }
  }
}
