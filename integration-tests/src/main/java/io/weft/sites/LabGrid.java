package io.weft.sites;

import io.weft.authority.Authority;
import io.weft.cli.Main;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.rendezvous.Rendezvous;
import io.weft.trust.HostPortParser;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A grid in a lab, whose sites are the lab's. Its processes end when the lab is closed. */
public final class LabGrid {
  private static final int SITE_PORT = 7400;
  private static final Duration LIFETIME = Duration.ofDays(365);

  private final Authority authority;
  private final LabServer first;
  private final Map<String, List<String>> addresses = new ConcurrentHashMap<>();
  private final Set<LabSite> served = ConcurrentHashMap.newKeySet();
  private volatile Optional<String> onlyTicket = Optional.empty();

  /** Starts the rendezvous on port 443 of the hub, which every kind of site can reach. */
  public LabGrid(Lab lab) throws IOException {
    this(lab.hub(), Lab.HUB + ":443");
  }

  /**
   * Starts the rendezvous on any host.
   *
   * @param address the HOST:PORT in tickets. It listens on that port of every interface.
   */
  public LabGrid(LabHost host, String address) throws IOException {
    authority = Authority.create(List.of(HostPortParser.parse(address)));
    first = start(host, authority.rendezvousTicket(), HostPortParser.parse(address).getPort());
  }

  /** Returns the rendezvous that the grid began with. */
  public LabServer server() {
    return first;
  }

  /** Returns the counters of {@link #server}. */
  public Rendezvous.Counters counters() throws IOException {
    return first.counters();
  }

  /** Starts a further rendezvous for all sites, which dials its peers as a node there would. */
  public LabServer addServer(LabHost host, int port, String... peers) throws IOException {
    return start(host, authority.inviteServer("*", LIFETIME), port, peers);
  }

  /**
   * Starts the rendezvous of a site on its gateway or another of its hosts. Nodes of that site that
   * start from now on know that server alone, and no proxy or SSH host.
   */
  public LabServer addSiteServer(LabHost host, String... peers) throws IOException {
    LabSite site = Objects.requireNonNull(host.site(), "the hub is in no site");
    LabServer server = start(host, authority.inviteServer(site.name(), LIFETIME), SITE_PORT, peers);
    served.add(site);
    setAddresses(
        site, (host.equals(site.gateway()) ? LabSite.GATEWAY : host.address()) + ":" + SITE_PORT);
    return server;
  }

  /** Gives all nodes that start from now on one ticket of that site, wherever their hosts are. */
  public void useOneTicket(String site) throws IOException {
    onlyTicket = Optional.of(ticket(site));
  }

  /** Has the nodes of a site that start from now on try these HOST:PORT, in this order. */
  public void setAddresses(LabSite site, String... servers) {
    addresses.put(site.name(), List.of(servers));
  }

  private LabServer start(LabHost host, Ticket ticket, int port, String... peers)
      throws IOException {
    ProcessBuilder builder = jvm(RendezvousAgent.class, Integer.toString(port));
    builder.command().addAll(List.of(peers));
    host.command(builder).environment().put("WEFT_TICKET", ticket.encode());
    return new LabServer(host, withSettings(builder, host));
  }

  /** Returns a ticket for a site, with other addresses of the rendezvous if any are given. */
  public String ticket(String site, String... servers) throws IOException {
    return ticketOf("lab", site, servers);
  }

  /** Returns a ticket as {@link #ticket} does, of another owner. */
  public String ticketOf(String owner, String site, String... servers) throws IOException {
    List<String> chosen =
        servers.length > 0 ? List.of(servers) : addresses.getOrDefault(site, List.of());
    return authority
        .invite(site, "*", owner, LIFETIME, chosen.stream().map(HostPortParser::parse).toList())
        .encode();
  }

  /** Describes {@code weft ARGS...} on a host; see {@link #java}. */
  public ProcessBuilder weft(LabHost host, String... args) throws IOException {
    return java(host, Main.class, args);
  }

  /**
   * Describes a JVM on a host. Its variables, which the caller may change, give it the ticket of
   * the host's site and, if that kind of site needs settings, a site file.
   */
  public ProcessBuilder java(LabHost host, Class<?> main, String... args) throws IOException {
    ProcessBuilder builder = host.command(jvm(main, args));
    LabSite site = host.site();
    builder
        .environment()
        .put("WEFT_TICKET", onlyTicket.orElse(ticket(site == null ? "lab" : site.name())));
    return site != null && served.contains(site) ? builder : withSettings(builder, host);
  }

  private static ProcessBuilder withSettings(ProcessBuilder builder, LabHost host)
      throws IOException {
    LabSite site = host.site();
    if (site != null && !site.settings().isEmpty() && !host.equals(site.gateway())) {
      builder.environment().put("WEFT_SITE_FILE", siteFile(host, site.settings()).toString());
    }
    return builder;
  }

  /** Writes a site file with these elements as its settings. */
  public static Path siteFile(LabHost host, String settings) throws IOException {
    return Files.writeString(
        Files.createTempFile(host.home(), "site", ".xml"),
        "<site><settings>" + settings + "</settings></site>");
  }

  private static ProcessBuilder jvm(Class<?> main, String... args) {
    ProcessBuilder builder = new ProcessBuilder(SmallJvm.command(main.getName(), args));
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.matches("WEFT_.*|XDG_.*|.*JAVA.*_OPTIONS"));
    return builder;
  }
}
