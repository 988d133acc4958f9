package io.weft.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Connection;
import io.weft.Explanation;
import io.weft.Member;
import io.weft.Node;
import io.weft.cli.measure.Echo;
import io.weft.cli.shell.Candidates;
import io.weft.cli.transfer.FileReceiver;
import io.weft.cli.transfer.FileSender;
import io.weft.cli.transfer.TransferListener;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.Writer;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The connecting node (alice) of {@link SitesDemo}, which reads this process's output. */
final class SitesDemoClient {
  private SitesDemoClient() {}

  static void run(Node node, BufferedReader input) throws IOException {
    String bob = nextLine(input);
    for (Member member : node.nodes()) {
      System.out.println("%-10s  registered from %s".formatted(member.name(), member.address()));
    }
    System.out.println();

    long start = System.nanoTime();
    try (Connection first = node.connect(bob, Node.PING_SERVICE)) {
      new Echo(first).roundTripNanos(1);
      System.out.println(Duration.ofNanos(System.nanoTime() - start));
      first.settled().join();
    }
    try (Connection connection = node.connect(bob, FileReceiver.SERVICE)) {
      // A stream starts on whichever path opens first, and then moves to the best.
      connection.settled().join();
      printCandidates(node.explain(bob, FileReceiver.SERVICE));

      Path file = Path.of(URLDecoder.decode(nextLine(input), UTF_8));
      Duration time = FileSender.send(connection, List.of(file), TransferListener.NONE).time();
      System.out.println(connection.assembly());
      System.out.println(time);
    }
    input.transferTo(Writer.nullWriter());
  }

  private static void printCandidates(Explanation explanation) {
    int width =
        explanation.candidates().stream().mapToInt(one -> one.assembly().length()).max().orElse(1);
    String format = "%-" + width + "s  %s";
    for (Explanation.Candidate candidate : explanation.candidates()) {
      System.out.println(
          format.formatted(candidate.assembly(), Candidates.outcome(explanation, candidate)));
    }
    System.out.println();
  }

  private static String nextLine(BufferedReader input) throws IOException {
    String line = input.readLine();
    if (line == null) {
      throw new EOFException("the demo's main process has ended");
    }
    return line;
  }
}
