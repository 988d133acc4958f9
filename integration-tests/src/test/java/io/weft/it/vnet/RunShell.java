package io.weft.it.vnet;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.it.AuditedConnection;
import io.weft.lab.LabProcess;
import io.weft.lab.LabUser;
import io.weft.sites.TwoSites;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A shell under {@code weft run}, so that one node serves many checks. */
final class RunShell {
  private static final String END = "@@ ";

  final LabUser user;
  final LabProcess process;
  private final Path audit;

  RunShell(TwoSites sites, LabUser user, String name, String... options) throws IOException {
    this.user = user;
    audit = user.home().resolve(name + ".audit");
    List<String> words = new ArrayList<>(List.of("weft", "run", "--name", name));
    words.addAll(List.of(options));
    words.addAll(List.of("--audit", audit.toString(), "--", "bash"));
    process = new LabProcess("run " + name, sites.command(user, words.toArray(String[]::new)));
  }

  /** Runs a script, checks that each command succeeds, and returns the output. */
  String run(String script) throws IOException {
    process.tell(
        "bash -ec %s </dev/null 2>&1; printf '\\n%s%%s\\n' $?"
            .formatted(Text.shellWord(script), END));
    StringBuilder output = new StringBuilder();
    String line = process.readLine();
    for (; !line.startsWith(END); line = process.readLine()) {
      output.append(line).append('\n');
    }
    assertEquals(END + 0, line, () -> script + "\n" + output + process.log());
    return output.toString().strip();
  }

  /** Runs one check of {@code sockets.py}. */
  String check(String words) throws IOException {
    return run("python3 \"$(type -P sockets.py)\" " + words);
  }

  /** Starts a server in the background, and waits until it listens. */
  void serve(String command, int port) throws IOException {
    run(
        "%s >/dev/null 2>>servers.log & until ss -Hltn 'sport = %s' | grep -q .; do kill -0 $!; sleep 0.05; done"
            .formatted(command, port));
  }

  /** Returns the stacks of the connections between this node and a peer, to that port. */
  Set<String> paths(String peer, int port) throws IOException {
    return awaitStacks(between(peer, port));
  }

  /** Does the same without waiting for a first one to be logged. */
  Set<String> pathsSoFar(String peer, int port) throws IOException {
    return stacks(between(peer, port));
  }

  /** Returns the stacks of a peer's connections to this node's ports. */
  Set<String> pathsFrom(String peer) throws IOException {
    return awaitStacks(open -> open.from().equals(peer) && open.service().matches("[0-9]+"));
  }

  private static Predicate<AuditedConnection> between(String peer, int port) {
    return open ->
        (open.from().equals(peer) || open.to().equals(peer)) && open.service().equals("" + port);
  }

  /** The program can use a connection before the node has logged it. */
  private Set<String> awaitStacks(Predicate<AuditedConnection> wanted) throws IOException {
    Deadline deadline = Deadline.after(Duration.ofSeconds(30));
    while (stacks(wanted).isEmpty() && !deadline.expired()) {
      Threads.sleep(Duration.ofMillis(10));
    }
    return stacks(wanted);
  }

  private Set<String> stacks(Predicate<AuditedConnection> wanted) throws IOException {
    return AuditedConnection.read(audit).stream()
        .filter(wanted)
        .map(AuditedConnection::assembly)
        .collect(Collectors.toSet());
  }
}
