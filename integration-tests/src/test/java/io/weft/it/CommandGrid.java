package io.weft.it;

import io.weft.NodeConfig;
import io.weft.authority.Authority;
import io.weft.rendezvous.Rendezvous;
import io.weft.trust.HostPortParser;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A rendezvous in the test's process, for commands to join as nodes of the site lyon. */
final class CommandGrid implements AutoCloseable {
  private final Authority authority =
      Authority.create(List.of(HostPortParser.parse("127.0.0.1:1")));
  final Rendezvous rendezvous =
      Rendezvous.start(
          authority.rendezvousTicket(),
          new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
  final String ticket = ticketFrom(authority);
  final Map<String, String> variables =
      Map.of("WEFT_TICKET", ticket, NodeConfig.PLAIN_ON_HOST, "on");

  CommandGrid() throws IOException {}

  /** Returns a ticket of that authority which leads to this rendezvous. */
  String ticketFrom(Authority issuer) throws IOException {
    return invite(issuer, null);
  }

  /** Returns a further ticket of this grid, with that owner. */
  String ticketOf(String owner) throws IOException {
    return invite(authority, owner);
  }

  private String invite(Authority issuer, String owner) throws IOException {
    List<InetSocketAddress> address =
        List.of(HostPortParser.parse("127.0.0.1:" + rendezvous.address().getPort()));
    return issuer.invite("lyon", "*", owner, Duration.ofDays(365), address).encode();
  }

  WeftProcess start(String... args) throws IOException {
    return WeftProcess.start(variables, args);
  }

  WeftProcess run(int status, String... args) throws IOException, InterruptedException {
    return WeftProcess.run(status, variables, args);
  }

  @Override
  public void close() {
    rendezvous.close();
  }
}
