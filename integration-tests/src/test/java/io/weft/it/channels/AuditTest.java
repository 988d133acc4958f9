package io.weft.it.channels;

import static io.weft.ConnectFailedException.Reason.REFUSED;
import static io.weft.it.channels.OpenGrid.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.ConfigException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.internal.audit.AuditLog;
import io.weft.rendezvous.Limits;
import io.weft.rendezvous.Rendezvous;
import io.weft.spi.Deadline;
import io.weft.support.link.SocketLink;
import io.weft.trust.HostPortParser;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AuditTest extends OnOpenGrid {
  private static final String PAYLOAD = "the words of the application";

  private Path log;
  private final List<String> secrets = new ArrayList<>(List.of(PAYLOAD));

  /** The rendezvous and both nodes share one file. */
  @BeforeEach
  void auditTheRendezvous() throws IOException {
    log = folder.resolve("audit");
    grid.rendezvous.close();
    grid.rendezvous =
        Rendezvous.start(
            grid.authority.rendezvousTicket(),
            grid.rendezvous.address(),
            Limits.DEFAULT.with("probe-time=10s"),
            Optional.of(AuditLog.open(log)));
  }

  private Node join(String name, String... siteFile) throws IOException {
    Map<String, String> variables = grid.variables(name, siteFile);
    secrets.add(variables.get("WEFT_TICKET"));
    return grid.own(new NodeBuilder(variables).audit(log).join());
  }

  /**
   * Waits for a line that matches a template, in which ' is a quote and ~ a value or part of it.
   */
  private void awaitLine(String template) throws Exception {
    Pattern wanted =
        Pattern.compile(
            Pattern.quote("{'time':'~'," + template + "}")
                .replace('\'', '"')
                .replace("~", "\\E(?:[^\"\\\\]|\\\\.)*\\Q"));
    Deadline deadline = Deadline.after(Duration.ofSeconds(40));
    while (Files.readAllLines(log).stream().noneMatch(wanted.asMatchPredicate())) {
      assertFalse(deadline.expired(), template + " is not in\n" + Files.readString(log));
      Thread.sleep(20);
    }
  }

  @Test
  void aConnectionIsRecordedWithItsPathAndBytesButNoPayloadOrTicket() throws Exception {
    Node a = join("a.lyon");
    Listener listener = join("b.nice").listen("\"files\"");
    ConnectOptions relayed = ConnectOptions.DEFAULTS.withAssembly("tls/relay");
    try (Connection out = a.connect("b.nice", "\"files\"", relayed);
        Connection in = listener.accept()) {
      out.outputStream().write(PAYLOAD.repeat(1000).getBytes(UTF_8));
      out.shutdownOutput();
      assertEquals(28_000, in.inputStream().readAllBytes().length);
      in.outputStream().write(new byte[5]);
      in.shutdownOutput();
      assertEquals(5, out.inputStream().readAllBytes().length);
    }

    String about =
        "'from':'a.lyon','to':'b.nice','service':'\\'files\\'','peer_ticket':'~',"
            + "'peer_issued_ticket':'~','peer_owner':'tests','connection':1,'assembly':'tls/relay'";
    awaitLine("'event':'open','node':'b.nice'," + about);
    awaitLine(
        "'event':'close','node':'a.lyon'," + about + ",'sent':28000,'received':5,'seconds':~");
    awaitLine(
        "'event':'close','node':'b.nice'," + about + ",'sent':5,'received':28000,'seconds':~");

    String ticket = Ticket.load(secrets.get(1)).credential().id();
    String client =
        "'address':'127.0.0.1:~','site':'lyon','ticket':'%s','issued_ticket':'%s'"
            .formatted(ticket, ticket);
    awaitLine("'event':'join','node':'a.lyon'," + client);
    awaitLine(
        "'event':'relay',"
            + client
            + ",'peer_address':'~','peer_site':'nice','peer_ticket':'~','peer_issued_ticket':'~',"
            + "'to':'b.nice','sent':~,'received':~");
    a.close();
    awaitLine("'event':'leave','node':'a.lyon'," + client + ",'reason':'~'");

    String all = Files.readString(log);
    secrets.forEach(secret -> assertFalse(all.contains(secret.substring(secret.length() - 20))));
  }

  @Test
  void refusalsAreRecordedAtBothEndsAndAtTheRendezvous() throws Exception {
    Node a = join("a.lyon");
    join("b.nice", "<allow service='files' peer='*.nice'/>").listen("files");

    assertFails(REFUSED, () -> a.connect("b.nice", "files"));
    assertThrows(IOException.class, () -> join("a.lyon"));

    String about = "'from':'a.lyon','to':'b.nice','service':'files',";
    awaitLine(
        "'event':'refuse','node':'b.nice',"
            + about
            + "'peer_ticket':'~','peer_issued_ticket':'~','peer_owner':'tests','assembly':'~','reason':'~allow~'");
    awaitLine("'event':'fail','node':'a.lyon'," + about + "'cause':'refused','reason':'~'");
    awaitLine(
        "'event':'refuse','address':'~','site':'lyon','ticket':'~','issued_ticket':'~',"
            + "'reason':'the name a.lyon is in use~'");
    assertFalse(Files.readString(log).contains("\"event\":\"open\""));
  }

  @Test
  void aLinkWithAnotherServerIsRecorded() throws Exception {
    String about = "'address':'127.0.0.1:~','site':'*','ticket':'~','issued_ticket':'~'";
    try (Rendezvous other =
        Rendezvous.start(
            grid.authority.rendezvousTicket(), HostPortParser.parseListen("127.0.0.1:0"))) {
      other.peerWith(grid.rendezvous.address(), (to, _) -> new SocketLink(SocketChannel.open(to)));
      awaitLine("'event':'link'," + about);
    }
    awaitLine("'event':'unlink'," + about + ",'reason':'~'");
  }

  @Test
  void aNodeThatCannotWriteItsLogDoesNotJoin() {
    log = folder.resolve("absent/audit");
    OpenGrid.assertSays(
        assertThrows(ConfigException.class, () -> join("a.lyon")), "cannot write the audit log");
    assertEquals(0, grid.rendezvous.counters().nodes());
  }
}
