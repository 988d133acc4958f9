package io.weft.sites;

import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.LabSite;
import io.weft.lab.ProcessSignals;
import io.weft.lab.SiteKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A laptop behind a NAT, whose agent has {@link #FORWARDS} forwards to the echo service of a node
 * in another site. Everything ends with the lab.
 */
public final class RoamingLaptop {
  public static final int FORWARDS = 20;

  private static final int FIRST_PORT = 8000;
  private static final String ECHO =
      """
      for ((port = $1; port < $2; port++)); do
        exec 3<>"/dev/tcp/127.0.0.1/$port"; echo "$port" >&3; read -r -u 3 answer; [[ $answer == "$port" ]]
      done
      """;

  private final List<String> weft;
  private final LabHost laptop;
  private final LabSite cluster;
  private final LabSite office;
  private final Map<String, String> variables;

  /**
   * Starts the rendezvous, the node and the agent.
   *
   * @param ssh whether the laptop reaches the other two only through a login node
   * @param weft the words of the command
   */
  public RoamingLaptop(Lab lab, boolean ssh, List<String> weft) throws IOException {
    this.weft = weft;
    laptop = lab.site("home", SiteKind.NAT).host("laptop");
    office = lab.site("office", SiteKind.FIREWALL);
    cluster = lab.site("lyon", ssh ? SiteKind.SSH_ONLY : SiteKind.NAT);
    cluster.gateway().addName("gateway", "127.0.0.1");
    LabGrid grid = ssh ? new LabGrid(cluster.gateway(), "gateway:7400") : new LabGrid(lab);
    Map<String, String> lyon = Map.of("WEFT_TICKET", grid.ticketOf("alice", "lyon"));
    LabHost node = cluster.host("node1");
    start(node, lyon, "node", "--name", "hpc");

    String settings = ssh ? "<ssh host='" + cluster.gateway().address() + "'/>" : "";
    String forwards =
        IntStream.range(FIRST_PORT, FIRST_PORT + FORWARDS)
            .mapToObj("<forward listen='%s' to='hpc.lyon:weft.ping'/>\n"::formatted)
            .collect(Collectors.joining());
    Path folder = Files.createDirectories(laptop.home().resolve(".config/weft"));
    Files.writeString(
        folder.resolve("site.xml"),
        "<site><settings>%s</settings><agent>\n%s</agent></site>".formatted(settings, forwards));
    variables = Map.of("WEFT_TICKET", grid.ticketOf("alice", "home"));
    run("up");
    run("ping", "hpc.lyon", "--wait", "1m");
  }

  private LabProcess start(LabHost host, Map<String, String> added, String... args)
      throws IOException {
    List<String> command = new ArrayList<>(weft);
    command.addAll(List.of(args));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().keySet().removeIf(name -> name.matches("WEFT_.*|XDG_.*"));
    host.command(builder).environment().putAll(added);
    return new LabProcess("weft " + args[0] + " on " + host, builder);
  }

  /** Runs {@code weft ARGS...} on the laptop, checks that it succeeds, and returns its output. */
  public String run(String... args) throws IOException {
    return start(laptop, variables, args).finish();
  }

  public LabHost host() {
    return laptop;
  }

  /** Returns the log of the login node's SSH server. */
  public String loginLog() {
    return cluster.server().log();
  }

  /** Returns the processes that have a TCP connection to another host, or listen on a port. */
  public List<Long> processes() throws IOException {
    return Pattern.compile("pid=(\\d+)")
        .matcher(laptop.shell("ss -Htnpa"))
        .results()
        .map(found -> Long.parseLong(found.group(1)))
        .distinct()
        .toList();
  }

  /** Sends a line through each of the first forwards, once, and checks that it comes back. */
  public void echo(int forwards) throws IOException {
    laptop
        .start("bash", "-ec", ECHO, "bash", "" + FIRST_PORT, "" + (FIRST_PORT + forwards))
        .finish();
  }

  /** Stops the agent and its ssh with no network, and wakes them at another address. */
  public void suspendAndMove(Duration pause) throws IOException, InterruptedException {
    List<Long> processes = processes();
    for (long pid : processes) {
      ProcessSignals.send("STOP", pid);
    }
    laptop.shell("ip link set eth0 down");
    Thread.sleep(pause);
    laptop.moveTo(office);
    for (long pid : processes) {
      ProcessSignals.send("CONT", pid);
    }
  }
}
