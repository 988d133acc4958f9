package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.authority.Authority;
import io.weft.bootstrap.BootstrapMessage.Observed;
import io.weft.internal.framing.FrameReader;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import io.weft.support.link.TlsLink;
import io.weft.trust.HostPortParser;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import javax.net.ssl.SSLEngine;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DoctorTest {
  @AutoClose private final CommandGrid grid = new CommandGrid();
  @TempDir Path folder;

  DoctorTest() throws IOException {}

  static void assertFinds(WeftProcess doctor, String check, String result, String detail) {
    String line =
        "\"check\": ?\"%s\", ?\"result\": ?\"%s\", ?\"detail\": ?\".*%s"
            .formatted(check, result, Pattern.quote(detail));
    assertTrue(Pattern.compile(line).matcher(doctor.out()).find(), () -> line + " in " + doctor);
  }

  private String siteFile(String settings) throws IOException {
    String xml = "<site><settings>" + settings + "</settings></site>";
    return Files.writeString(folder.resolve("site.xml"), xml).toString();
  }

  @Test
  void aHealthyHostPassesBesideTheNodeThatHasItsName() throws Exception {
    try (Node _ = new NodeBuilder(grid.variables).name("solver").interfaces("lo").join()) {
      WeftProcess doctor = grid.run(0, "doctor", "--json", "--name", "solver");

      assertFinds(doctor, "ticket", "ok", "*.lyon, valid until 20");
      assertFinds(doctor, "rendezvous", "ok", "by tls/tcp in ");
      assertFinds(doctor, "clock", "ok", "the rendezvous's");
      assertFinds(doctor, "nat", "ok", "none");
      assertFinds(doctor, "shm", "ok", "/dev/shm");
      assertFinds(doctor, "tcp", "ok", "127.0.0.1:");
      assertFinds(doctor, "socks", "note", "not set up");
      assertEquals(1, grid.rendezvous.counters().nodes());
      assertEquals(0, grid.rendezvous.counters().refusals());
    }
  }

  @Test
  void goesOnAfterTheRendezvousFails() throws Exception {
    grid.rendezvous.close();
    String site = siteFile("<shm dir='" + folder.resolve("absent") + "'/>");

    WeftProcess doctor = grid.run(1, "doctor", "--json", "--site-file", site);

    assertFinds(doctor, "rendezvous", "problem", "runs there and that its port is open");
    assertFinds(doctor, "clock", "note", "not compared");
    assertFinds(doctor, "nat", "note", "unknown");
    assertFinds(doctor, "shm", "warning", "set <shm dir>");
  }

  @Test
  void reportsEveryBadFileAtOnce() throws Exception {
    Path plugins = Files.createDirectory(folder.resolve("plugins"));
    Files.writeString(plugins.resolve("junk.jar"), "junk");
    Map<String, String> variables =
        Map.of("WEFT_SITE_FILE", siteFile("<tcp port='1'/><sock/>"), "WEFT_PLUGINS", "" + plugins);

    WeftProcess doctor = WeftProcess.run(1, variables, "doctor", "--json");

    assertFinds(doctor, "ticket", "problem", "weft invite");
    assertFinds(doctor, "site-file", "problem", "unknown setting");
    assertFinds(doctor, "site-file", "problem", "unknown component");
    assertFinds(doctor, "rendezvous", "note", "not tried");
    assertFinds(doctor, "plug-ins", "problem", "junk.jar");
  }

  @Test
  void namesATicketOfAnotherGrid() throws Exception {
    String ticket = grid.ticketFrom(Authority.create(List.of(HostPortParser.parse("127.0.0.1:1"))));

    String table = WeftProcess.run(1, Map.of("WEFT_TICKET", ticket), "doctor").out();

    assertTrue(table.matches("(?s).*\nrendezvous +problem +[^\n]*another grid.*"), table);
  }

  @Test
  void comparesTheClocksAndWarnsOfAnExpiry() throws Exception {
    Authority authority = Authority.create(List.of(HostPortParser.parse("127.0.0.1:1")));
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
      InetSocketAddress address = (InetSocketAddress) server.getLocalAddress();
      String ticket =
          authority.invite("lyon", "*", Duration.ofMinutes(3), List.of(address)).encode();

      try (WeftProcess doctor =
          WeftProcess.start(Map.of("WEFT_TICKET", ticket), "doctor", "--json")) {
        answerAnHourAhead(server, authority);

        assertFinds(doctor.assertExit(1), "clock", "problem", " s behind the rendezvous's");
        assertFinds(doctor, "ticket", "warning", "get a new one");
      }
    }
  }

  /** Plays a rendezvous with a wrong clock, for one caller. */
  private static void answerAnHourAhead(ServerSocketChannel server, Authority authority)
      throws IOException {
    SSLEngine engine = new Trust(authority.rendezvousTicket()).engineForClients();
    Link tls = TlsLink.open(new SocketLink(server.accept()), engine, Deadline.NONE);
    var answer =
        new Observed((InetSocketAddress) server.getLocalAddress(), Instant.now().plusSeconds(3600));
    server.close();
    BlockingLink link = new BlockingLink(tls, "the doctor");
    new FrameReader(link).read(Deadline.NONE);
    link.write(FrameReader.frame(answer.encode()), Deadline.NONE);
    link.finish();
  }
}
