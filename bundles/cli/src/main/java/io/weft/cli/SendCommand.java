package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.cli.agent.Connector;
import io.weft.cli.transfer.FileReceiver;
import io.weft.cli.transfer.FileSelection;
import io.weft.cli.transfer.FileSender;
import io.weft.cli.transfer.SourceScanner;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    customSynopsis = "weft send [OPTIONS] PATH... NODE",
    description = {
      "Send files and folders to a node that runs 'weft receive'.",
      "Exits with 0 only if the receiver has verified everything and has it on disk. If some entries cannot be sent, it lists them, sends the rest and exits with 1. If a transfer is interrupted, run it again to resume it."
    },
    footer = {
      "  weft send results.dat store.lyon",
      "  weft send --exclude '*.o' --exclude .git project store.lyon",
      "  weft send --wait 5m --assembly lz4/tls/tcp logs/ notes.txt store.lyon"
    })
final class SendCommand extends Subcommand implements Subcommand.Connecting {
  @Parameters(
      paramLabel = "PATH... NODE",
      hideParamSyntax = true,
      description = "What to send, then the receiver's name.")
  List<String> words = new ArrayList<>();

  @Option(
      names = "--exclude",
      paramLabel = "PATTERN",
      order = 1,
      description = "Leave out what matches, by rsync's rules. May be repeated.")
  List<String> excludes = new ArrayList<>();

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  boolean takePlain(List<String> args) {
    return areOperands(args) && words.addAll(args);
  }

  @Override
  int run() throws IOException {
    if (words.size() < 2) {
      throw new ConfigException("name what to send and then the node: weft send PATH... NODE");
    }
    String peer = words.getLast();
    if (peer.contains(":")) {
      throw new ConfigException(
          "name only the node: the receiver chooses the folder, with 'weft receive DIR'");
    }
    if (peer.equals(".") || peer.contains("/")) {
      throw new ConfigException(
          "the last word must be a node, since send only pushes; to pull, use rsync -e 'weft exec'");
    }
    JoinOptions.checkPeer(peer);
    JoinOptions.avoidSpinning();
    try (SourceScanner scanner = SourceScanner.start(selection());
        Connector node = options.connector();
        Connection connection =
            JoinOptions.connect(node, peer, FileReceiver.SERVICE, "run 'weft receive DIR' there");
        TransferReport report = new TransferReport(connection, /* sending= */ true, json.enabled)) {
      boolean named = options.builder().config().name().isPresent();
      report.done(FileSender.send(connection, named, scanner, report));
    }
    return DONE;
  }

  private FileSelection selection() throws ConfigException {
    ArgumentBytes arguments = new ArgumentBytes();
    List<byte[]> paths = new ArrayList<>();
    for (String word : words.subList(0, words.size() - 1)) {
      paths.add(arguments.path(word));
    }
    List<byte[]> patterns = new ArrayList<>();
    for (String word : excludes) {
      patterns.add(arguments.of(word));
    }
    return new FileSelection(paths, patterns);
  }
}
