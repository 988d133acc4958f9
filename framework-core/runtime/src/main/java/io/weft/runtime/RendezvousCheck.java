package io.weft.runtime;

import static io.weft.Finding.Level.NOTE;
import static io.weft.Finding.Level.OK;
import static io.weft.Finding.Level.PROBLEM;
import static io.weft.Finding.Level.WARNING;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.text.Text;
import io.weft.runtime.bootstrap.ComponentHosts;
import io.weft.runtime.bootstrap.RendezvousLink;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.LocalNode;
import io.weft.spi.Assembly;
import io.weft.spi.Attribute;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;

/** Checks that the rendezvous can be reached, and compares this host's clock with the server's. */
record RendezvousCheck(LocalNode local, ComponentHosts hosts, FindingList findings) {
  private static final Duration ANSWER_TIME = Duration.ofSeconds(10);
  private static final Duration NOTABLE_SKEW = Duration.ofMinutes(1);

  /** Tickets are backdated by this much, so with more a new one is refused. */
  private static final Duration HARMFUL_SKEW = Duration.ofMinutes(10);

  void run() {
    findings
        .attempt("rendezvous", this::measureClockSkew)
        .ifPresentOrElse(
            this::examineClock,
            () -> findings.add("clock", NOTE, "not compared, since the rendezvous gave no time"));
  }

  /** Returns by how much the local clock is ahead. */
  private Duration measureClockSkew() throws IOException {
    long start = System.nanoTime();
    RendezvousLink dialled = hosts.dialer().find();
    Duration connect = Duration.ofNanos(System.nanoTime() - start);
    BootstrapMessage.Observed observed = observe(dialled);
    Duration ahead = Duration.between(observed.serverTime(), Instant.now());
    InetAddress seenAt = observed.address().getAddress();
    hosts.dialer().setObservedAddress(seenAt);
    findings.add(
        "rendezvous",
        OK,
        "%s by %s in %d ms; it sees this node at %s"
            .formatted(
                Text.hostPort(dialled.address()),
                way(dialled.address()),
                connect.toMillis(),
                seenAt.getHostAddress()));
    return ahead;
  }

  private static BootstrapMessage.Observed observe(RendezvousLink dialled) throws IOException {
    Deadline deadline = Deadline.after(ANSWER_TIME);
    String reason;
    try (BlockingLink link = new BlockingLink(dialled.link(), "the connection")) {
      link.write(FrameReader.frame(new BootstrapMessage.Observe().encode()), deadline);
      BootstrapMessage answer = BootstrapMessage.decode(new FrameReader(link).read(deadline));
      if (answer instanceof BootstrapMessage.Observed observed) {
        return observed;
      }
      reason = answer instanceof BootstrapMessage.Refused no ? no.reason() : "an unknown answer";
    } catch (IOException e) {
      reason = Text.reason(e);
    }
    throw new IOException(
        "the rendezvous at %s was reached, but did not serve this ticket (%s); check the ticket and both clocks, and see the rendezvous's log"
            .formatted(Text.hostPort(dialled.address()), reason));
  }

  /** A gateway's first setting says where it is. */
  private String way(InetSocketAddress address) throws IOException {
    Assembly stack = local.site().bootstrap(address);
    ComponentProvider driver = local.registry().require(stack.driver().component());
    if (!local.site().gateways().contains(driver.name())) {
      return stack.toString();
    }
    Attribute hop = driver.descriptor.settings().getFirst();
    return stack + " through " + hop.shown(hosts.viewFor(driver).settings().text(hop.name()));
  }

  private void examineClock(Duration ahead) {
    String skew =
        String.format(
            Locale.ROOT,
            "%.1f s %s the rendezvous's",
            ahead.abs().toMillis() / 1000.0,
            ahead.isNegative() ? "behind" : "ahead of");
    if (ahead.abs().compareTo(NOTABLE_SKEW) < 0) {
      findings.add("clock", OK, skew);
    } else {
      findings.add(
          "clock",
          ahead.abs().compareTo(HARMFUL_SKEW) < 0 ? WARNING : PROBLEM,
          "%s, and from %d s on new tickets are refused; set the clock that is wrong, as with NTP"
              .formatted(skew, HARMFUL_SKEW.toSeconds()));
    }
  }
}
