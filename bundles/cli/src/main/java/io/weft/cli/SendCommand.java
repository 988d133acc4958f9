package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.Node;
import io.weft.cli.transfer.Receiver;
import io.weft.cli.transfer.Sender;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "send",
    customSynopsis = "weft send [OPTIONS] PATH... NODE",
    description = {
      "Send files and folders to a node that runs 'weft receive'.",
      "Exits with 0 once the receiver has stored every file and verified its SHA-256. Symbolic"
          + " links and special files inside folders are skipped, each with a warning. If a transfer breaks off, run it again: it goes on where it stopped."
    },
    footer = {
      "  weft send results.dat store.lyon",
      "  weft send --wait 5m --assembly lz4/tls/tcp logs/ notes.txt store.lyon"
    })
final class SendCommand extends Subcommand {
  @Parameters(
      paramLabel = "PATH... NODE",
      hideParamSyntax = true,
      description = "What to send, then the receiver's name.")
  List<String> words = new ArrayList<>();

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    if (words.size() < 2) {
      throw new ConfigException("name what to send and then the node: weft send PATH... NODE");
    }
    String peer = words.getLast();
    JoinOptions.checkPeer(peer);
    List<Path> paths = new ArrayList<>();
    for (String word : words.subList(0, words.size() - 1)) {
      paths.add(path(word));
    }
    Sender.check(paths);
    try (Node node = options.join();
        Connection connection =
            Services.connect(node, peer, Receiver.SERVICE, "run 'weft receive DIR' there");
        TransferReport report = TransferReport.sending(connection, json.wanted)) {
      boolean named = options.builder().config().name().isPresent();
      report.done(Sender.send(connection, named, paths, report));
    }
    return DONE;
  }

  /** Reads a path from the command line, which Java has decoded by the locale. */
  static Path path(String word) throws ConfigException {
    // It would mean the current folder, and is more likely a variable that was never set.
    if (word.isEmpty()) {
      throw new ConfigException("a path is empty: write . for the current folder");
    }
    try {
      return Path.of(word);
    } catch (InvalidPathException e) {
      throw new ConfigException(
          "the locale cannot spell the path \"" + word + "\": run with LC_ALL=C.UTF-8", e);
    }
  }
}
