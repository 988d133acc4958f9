package io.weft.sites;

import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A node on a host of the lab, in a process that stays up and is told what to do. */
public final class LabNode {
  /** The time from calling {@code connect} to the first echoed byte, and the stack. */
  public record Echo(Duration time, String assembly) {
    static Echo parse(String line) {
      String[] words = line.split(" ", -1);
      return new Echo(Duration.ofNanos(Long.parseLong(words[0])), words[1]);
    }
  }

  /** The stacks that a choice has settled on. */
  public record Settled(String assembly, String controlAssembly) {}

  private final LabHost host;
  private final LabProcess agent;
  private final String name;

  /** Starts a node that is called after its host, and waits until it has joined. */
  public LabNode(LabGrid grid, LabHost host, String... settings) throws IOException {
    this(
        grid, host, settings.length > 0 ? LabGrid.siteFile(host, String.join("", settings)) : null);
  }

  /** Does the same, with these rules in its site file. */
  public static LabNode withRules(LabGrid grid, LabHost host, String rules) throws IOException {
    Path file = Files.createTempFile(host.home(), "site", ".xml");
    return new LabNode(grid, host, Files.writeString(file, "<site>" + rules + "</site>"));
  }

  private LabNode(LabGrid grid, LabHost host, @Nullable Path siteFile) throws IOException {
    this.host = host;
    ProcessBuilder builder = grid.java(host, NodeAgent.class);
    if (siteFile != null) {
      builder.environment().put("WEFT_SITE_FILE", siteFile.toString());
    }
    builder.environment().put("WEFT_NAME", host.name());
    agent = new LabProcess("the node on " + host + " of " + host.site(), builder);
    name = agent.readLine();
  }

  /** Connects by the rules, and has one byte echoed. */
  public Echo echo(LabNode peer) throws IOException {
    return Echo.parse(ask("echo " + peer));
  }

  /** Waits until the choice of the last {@link #echo} has settled. */
  public Settled settled(LabNode peer) throws IOException {
    String[] words = ask("settled " + peer).split(" ", -1);
    return new Settled(words[0], words[1]);
  }

  /** Has random bytes echoed on a new connection, checks their SHA-256, and returns the stack. */
  public String exchange(LabNode peer, int bytes) throws IOException {
    return ask("exchange " + peer + " " + bytes);
  }

  /**
   * Connects by one stack, a few times at once, and returns how often a byte came back in time. The
   * reasons for failures are in the {@link #log}.
   */
  public int tries(LabNode peer, String assembly, int count, Duration limit) throws IOException {
    return Integer.parseInt(ask("tries %s %s %s %s".formatted(peer, assembly, count, limit)));
  }

  /** Returns the stack that {@code explain} says a connection to the peer gets. */
  public String explain(LabNode peer) throws IOException {
    return ask("explain " + peer);
  }

  public LabHost host() {
    return host;
  }

  /** Returns its process, to pause or kill it. */
  public LabProcess process() {
    return agent;
  }

  /** Returns its standard error so far. */
  public String log() {
    return agent.log();
  }

  String ask(String command) throws IOException {
    String answer = agent.ask(command);
    if (answer.startsWith(NodeAgent.FAILED)) {
      throw new IOException(name + ": " + command + " " + answer.replace('\t', '\n'));
    }
    return answer;
  }

  /** Returns its {@code NAME.SITE}. */
  @Override
  public String toString() {
    return name;
  }
}
