package io.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertThrowsExactly;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.text.Text;
import io.weft.rendezvous.Limits;
import io.weft.rendezvous.Rendezvous;
import io.weft.trust.HostPortParser;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that make, list and revoke tickets, run in this process against a real server. */
@Tag("system")
class TicketCommandsTest {
  private static final InetSocketAddress ANY_PORT = HostPortParser.parseListen("127.0.0.1:0");

  @TempDir Path folder;

  /** Runs a command in which {@code @} stands for the folder, and returns its result. */
  private String weft(String line) throws Exception {
    List<String> args = new ArrayList<>();
    Stream.of(line.split(" ")).forEach(word -> args.add(word.replace("@", folder + "/")));
    Subcommand command = Commands.take(args);
    command.parser().parseArgs(args.toArray(String[]::new));
    PrintStream usual = System.out;
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    System.setOut(new PrintStream(out, true, UTF_8));
    try {
      assertEquals(Subcommand.DONE, command.run());
    } finally {
      System.setOut(usual);
    }
    return out.toString(UTF_8);
  }

  private void assertFails(Class<? extends Exception> type, String line, String phrase) {
    String message = assertThrowsExactly(type, () -> weft(line)).getMessage();
    assertTrue(message.contains(phrase), message);
  }

  private String save(String file, String line) throws Exception {
    return SecretFiles.restrict(Files.writeString(folder.resolve(file), weft(line))).toString();
  }

  private Rendezvous serve(String ticket) throws IOException {
    return Rendezvous.start(
        Keyring.load(ticket), folder.resolve("state"), ANY_PORT, Limits.DEFAULT, Optional.empty());
  }

  private Node join(String ticket) throws IOException {
    String state = Files.createTempDirectory(folder, "home").toString();
    return new NodeBuilder(Map.of("XDG_STATE_HOME", state)).ticket(ticket).interfaces("lo").join();
  }

  private void assertRevoked(String ticket) {
    String message = assertThrows(IOException.class, () -> join(ticket)).getMessage();
    assertTrue(message.contains("has been revoked"), message);
  }

  @Test
  void aTicketIsDerivedListedAndRevoked() throws Exception {
    weft("init @grid --rendezvous 127.0.0.1:1");
    assertFails(ConfigException.class, "revoke --grid @grid", "nothing has been revoked");
    try (Rendezvous server = serve(folder + "/grid/rendezvous.ticket")) {
      String at = " --rendezvous " + Text.hostPort(server.address());
      String lyon = save("lyon", "invite lyon --grid @grid" + at);
      String id = Ticket.load(lyon).credential().id();
      String job = weft("derive --ticket @lyon --names job7-* --expires 1h");
      String jobId = Ticket.load(job).credential().id();
      try (Node node = join(job)) {
        assertTrue(node.name().matches("job7-[\\w-]+\\.lyon"), node.name());

        assertFails(ConfigException.class, "revoke " + jobId + " --grid @grid", "add --derived");
        assertFails(
            ConfigException.class, "revoke " + id.substring(1) + " --grid @grid", "16 hex digits");
        assertFails(
            IOException.class, "revoke " + jobId + " --derived --grid @grid", "not in force");
        assertTrue(weft("revoke --grid @grid --json" + at).contains("\"list\":1,\"entries\":1"));
        assertRevoked(job);
        join(lyon).close();
        assertTrue(
            weft("tickets --grid @grid")
                .matches("(?s).*\n" + id + " +node +lyon [^\n]* valid\n.*"));

        weft("revoke @lyon --grid @grid" + at);
        assertRevoked(lyon);
        assertTrue(
            weft("tickets --grid @grid --json")
                .matches("(?s).*" + id + "[^\n]*\"state\":\"revoked\".*"));

        // As if the folder came from a backup.
        Files.delete(folder.resolve("grid/revoked.crl"));
        save("oslo", "invite oslo --grid @grid");
        assertTrue(
            weft("revoke @oslo --grid @grid --json" + at).contains("\"list\":3,\"entries\":3"));
      }
    }
  }

  @Test
  void aGridRunsOnASitesOwnAuthority() throws Exception {
    String script =
        """
        new() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-384 -keyout $1.key -out $1.pem -subj /O=Example/CN=$1 "${@:2}"; }
        new ca -noenc
        for name in hub a b; do
          new $name -passout pass:sesame -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE
        done
        printf 'rendezvous * * CN=hub,O=Example\\nnode lyon {cn} CN=*,O=Example\\n' > map
        printf '[ca]\\ndefault_ca=own\\n[own]\\ndatabase=db\\ndefault_md=sha256\\n' > cnf
        touch db
        openssl ca -config cnf -cert ca.pem -keyfile ca.key -revoke b.pem
        openssl ca -config cnf -cert ca.pem -keyfile ca.key -gencrl -crldays 1 -out ca.crl
        : > db
        echo 07 > number
        printf 'crlnumber=number\\n[part]\\nissuingDistributionPoint=critical,@scope\\n[scope]\\nonlyCA=TRUE\\n' >> cnf
        openssl ca -config cnf -cert ca.pem -keyfile ca.key -gencrl -crldays 1 -crlexts part |
          openssl crl -outform DER -out authorities.crl
        """;
    Process openssl =
        new ProcessBuilder("bash", "-ec", script)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start();
    String said = new String(openssl.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, openssl.waitFor(), said);
    SecretFiles.restrict(Files.writeString(folder.resolve("password"), "sesame\r\n", UTF_16));
    Path crl = folder.resolve("ca.crl");
    Files.writeString(crl, Files.readString(crl).replace("\n", " \r\n"), UTF_16);
    String enrol =
        "enrol --ca @ca.pem --map @map --cert @%1$s.pem --key @%1$s.key --rendezvous %2$s";
    String unlocked = enrol + " --password-file @password";
    assertFails(
        ConfigException.class,
        enrol.formatted("a", "127.0.0.1:1"),
        "a.key is encrypted: give its password");

    String hub = save("hub", unlocked.formatted("hub", "127.0.0.1:1"));
    try (Rendezvous server = serve(hub)) {
      String at = Text.hostPort(server.address());
      String stolen = weft(unlocked.formatted("b", at));
      try (Node a = join(save("a", unlocked.formatted("a", at)));
          Node _ = join(stolen)) {
        Connection echo =
            a.connect("b", Node.PING_SERVICE, ConnectOptions.DEFAULTS.withAssembly("tls/tcp"));
        echo.outputStream().write(7);
        assertEquals(7, echo.inputStream().read());
        assertEquals("b.lyon", echo.peer());

        assertFails(
            ConfigException.class, "revoke --crl @ca.pem --ticket @a", "no X.509 revocation list");
        weft("revoke --crl @ca.crl --ticket @a");
        assertThrows(IOException.class, () -> echo.inputStream().read());
        assertRevoked(stolen);

        // It has a higher number and no entry, but is about other certificates.
        weft("revoke --crl @authorities.crl --ticket @a");
        assertRevoked(stolen);
      }
    }
    try (Rendezvous restarted = serve(hub)) {
      String at = Text.hostPort(restarted.address());
      assertRevoked(weft(unlocked.formatted("b", at)));
    }
  }

  @Test
  void revokeFailsUnlessEveryServerHasStoredTheList() throws Exception {
    weft("init @grid --rendezvous 127.0.0.1:1");
    save("lyon", "invite lyon --grid @grid");
    String ticket = folder + "/grid/rendezvous.ticket";
    Path noFolder = Files.createFile(folder.resolve("file"));
    try (Rendezvous good = serve(ticket);
        Rendezvous forgetful =
            Rendezvous.start(
                Keyring.load(ticket), noFolder, ANY_PORT, Limits.DEFAULT, Optional.empty())) {
      String revoke = "revoke @lyon --grid @grid --rendezvous " + Text.hostPort(good.address());
      String other = Text.hostPort(forgetful.address());
      assertFails(IOException.class, revoke + ",127.0.0.1:1", "127.0.0.1:1");
      assertFails(IOException.class, revoke + "," + other, other);
      weft(revoke);
    }
  }

  @Test
  void aTicketInAnotherVariableIsRefused() throws Exception {
    weft("init @grid --rendezvous 127.0.0.1:1");
    NodeBuilder builder = new NodeBuilder(Map.of("WEFT_SSH", weft("invite lyon --grid @grid")));
    assertEquals(
        "WEFT_SSH holds a ticket, which belongs in WEFT_TICKET",
        assertThrows(ConfigException.class, builder::config).getMessage());
  }
}
