package io.weft.sites;

import io.weft.authority.Authority;
import io.weft.cli.Main;
import io.weft.lab.Host;
import io.weft.lab.Lab;
import io.weft.lab.Program;
import io.weft.lab.Site;
import io.weft.rendezvous.Rendezvous;
import io.weft.trust.Endpoints;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A grid in a lab, whose sites are the lab's. Its processes end when the lab is closed. */
public final class LabGrid {
  private final Authority authority;
  private final Program rendezvous;

  /** Starts the rendezvous on port 443 of the hub, which every kind of site can reach. */
  public LabGrid(Lab lab) throws IOException {
    this(lab.hub(), Lab.HUB + ":443");
  }

  /**
   * Starts the rendezvous on any host.
   *
   * @param address the HOST:PORT in tickets. It listens on that port of every interface.
   */
  public LabGrid(Host host, String address) throws IOException {
    authority = Authority.create(List.of(Endpoints.parse(address)));
    String port = Integer.toString(Endpoints.parse(address).getPort());
    rendezvous = new Program("the rendezvous", host.command(jvm(RendezvousAgent.class, port)));
    rendezvous.ask(authority.rendezvousTicket().encode());
  }

  public synchronized Rendezvous.Counters counters() throws IOException {
    return RendezvousAgent.parse(rendezvous.ask(""));
  }

  /** Returns a ticket for a site, with other addresses of the rendezvous if any are given. */
  public String ticket(String site, String... addresses) throws IOException {
    return authority
        .invite(
            site,
            "*",
            Duration.ofDays(365),
            List.of(addresses).stream().map(Endpoints::parse).toList())
        .encode();
  }

  /** Describes {@code weft ARGS...} on a host; see {@link #java}. */
  public ProcessBuilder weft(Host host, String... args) throws IOException {
    return java(host, Main.class, args);
  }

  /**
   * Describes a JVM on a host. Its variables, which the caller may change, give it the ticket of
   * the host's site and, if that kind of site needs settings, a site file.
   */
  public ProcessBuilder java(Host host, Class<?> main, String... args) throws IOException {
    ProcessBuilder builder = host.command(jvm(main, args));
    Map<String, String> variables = builder.environment();
    Site site = host.site();
    variables.put("WEFT_TICKET", ticket(site == null ? "lab" : site.name()));
    if (site != null && !site.settings().isEmpty() && !host.equals(site.gateway())) {
      variables.put("WEFT_SITE_FILE", siteFile(host, site.settings()).toString());
    }
    return builder;
  }

  /** Writes a site file with these elements as its settings. */
  public static Path siteFile(Host host, String settings) throws IOException {
    return Files.writeString(
        Files.createTempFile(host.home(), "site", ".xml"),
        "<site><settings>" + settings + "</settings></site>");
  }

  private static ProcessBuilder jvm(Class<?> main, String... args) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
    command.addAll(List.of("-Xms16m", "--enable-native-access=ALL-UNNAMED"));
    command.add("--sun-misc-unsafe-memory-access=allow");
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(args));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.matches("WEFT_.*|XDG_.*|.*JAVA.*_OPTIONS"));
    return builder;
  }
}
