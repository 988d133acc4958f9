package io.weft.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.authority.Authority;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.Units;
import io.weft.cli.vnet.RunFolder;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import io.weft.trust.HostPortParser;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs {@code weft demo --sites} in the network lab, and describes each step as it happens. */
public final class SitesDemo {
  private static final Duration ROUND_TRIP = Duration.ofMillis(40);

  /** The result of the transfer, and how many bytes the relay carried during it. */
  public record Outcome(
      String assembly,
      Duration connectTime,
      Duration fileTime,
      long relayedBytes,
      String checksum,
      boolean ranNativeProgram) {}

  private SitesDemo() {}

  /** Sends that file, or one that it makes. */
  public static Outcome run(@Nullable Path file) throws IOException {
    try (Lab lab = Lab.open(ROUND_TRIP.dividedBy(4))) {
      Runtime.getRuntime()
          .addShutdownHook(new Thread(() -> Resources.closeQuietly(lab), "weft-demo-exit"));
      return sendAcrossSites(lab, file);
    }
  }

  private static Outcome sendAcrossSites(Lab lab, @Nullable Path file) throws IOException {
    Terminal.note(
        "1. Sites: two NATs that let nothing in, %s apart, made of network namespaces."
            .formatted(Units.time(ROUND_TRIP)));
    LabHost home = hostBehindNat(lab, "alice", "home");
    LabHost lyon = hostBehindNat(lab, "bob", "lyon");

    Terminal.note("2. Bootstrap: each node dials the rendezvous, on " + lab.hub().address() + ".");
    Authority authority =
        Authority.create(List.of(HostPortParser.parse(Lab.HUB + ":" + DemoChild.LAB_PORT)));
    LabProcess rendezvous = start("rendezvous", lab.hub(), authority.rendezvousTicket());
    rendezvous.readLine();
    Duration day = Duration.ofDays(1);
    LabProcess bob = start("bob", lyon, authority.invite("lyon", "bob", "demo", day, List.of()));
    LabProcess alice =
        start("alice", home, authority.invite("home", "alice", "demo", day, List.of()));
    alice.tell(bob.readLine());
    printDetails(alice);

    Terminal.note(
        "3. Crossing: the candidates race. For splice both ends dial at the same moment.");
    Duration connectTime = Duration.parse(alice.readLine());
    printDetails(alice);

    DemoFile sample = DemoFile.prepare(file, home.temporaryFolder());
    long before = Long.parseLong(rendezvous.ask(DemoChild.RELAYED_BYTES));
    String assembly = alice.ask(URLEncoder.encode(sample.file().toString(), UTF_8));
    Duration fileTime = Duration.parse(alice.readLine());
    long relayed = Long.parseLong(rendezvous.ask(DemoChild.RELAYED_BYTES)) - before;
    String checksum = sample.verifyAndDelete(lyon.temporaryFolder().resolve(DemoChild.INBOX));
    Demo.detail("arrived intact over " + assembly);

    Terminal.note("5. Unmodified program: Bash dials bob with an ordinary socket, under weft run.");
    boolean ran = runBash(home, authority.invite("home", "bash", "demo", day, List.of()));
    return new Outcome(assembly, connectTime, fileTime, relayed, checksum, ran);
  }

  /** Returns false if this build lacks the library of {@code weft run}. */
  private static boolean runBash(LabHost host, Ticket ticket) throws IOException {
    try {
      RunFolder.checkInstalled();
    } catch (IOException e) {
      Demo.detail("skipped: " + Text.reason(e));
      return false;
    }
    String script = "cat </dev/tcp/bob.lyon.weft/" + DemoChild.GREETING_PORT;
    Demo.detail("weft run -- bash -c " + Text.shellWord(script));
    Path folder = host.temporaryFolder();
    ProcessBuilder command =
        DemoChild.java(
            folder, "io.weft.cli.Main", "run", "--name=bash", "--", "bash", "-c", script);
    host.command(command).environment().put("WEFT_TICKET", ticket.encode());
    command.environment().put("WEFT_PLUGINS", folder.resolve("plugins").toString());
    String answer = DemoChild.start("bash", command).finish().strip();
    if (!answer.equals("hello bash.home")) {
      throw new IOException("Bash read \"" + answer + "\" in place of bob's greeting");
    }
    Demo.detail(answer);
    return true;
  }

  private static LabHost hostBehindNat(Lab lab, String name, String siteName) throws IOException {
    LabSite site = lab.site(siteName, SiteKind.NAT);
    LabHost host = site.host(name);
    Demo.detail(
        "%-10s  has %s, behind %s"
            .formatted(name + "." + siteName, host.address(), site.gateway().address()));
    return host;
  }

  private static LabProcess start(String role, LabHost host, Ticket ticket) throws IOException {
    ProcessBuilder command = DemoChild.command(role, host.temporaryFolder(), true);
    LabProcess child = DemoChild.start(role, host.command(command));
    child.tell(ticket.encode());
    return child;
  }

  /** Prints alice's output up to an empty line. */
  private static void printDetails(LabProcess alice) throws IOException {
    for (String line = alice.readLine(); !line.isEmpty(); line = alice.readLine()) {
      Demo.detail(line);
    }
  }
}
