package io.weft.cli.setup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.cli.setup.RemoteShell.Input;
import io.weft.internal.text.Text;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The steps of the set-up, run by a talkative tcsh, with small programs in the place of Weft. */
@Timeout(120)
@Tag("system")
class RemoteShellTest {
  @TempDir Path folder;
  private Path home;
  private Path installed;
  private final RemoteShell shell = new RemoteShell(this::session, "login");

  @BeforeEach
  void makeHome() throws IOException {
    home = Files.createDirectory(folder.resolve("it's my home"));
    installed = home.resolve(".local/share/weft/installed");
    Files.writeString(home.resolve(".cshrc"), "echo -n Welcome\n");
  }

  private ProcessBuilder session(String command) {
    ProcessBuilder builder = new ProcessBuilder("tcsh", "-c", command);
    builder.environment().clear();
    builder.environment().put("HOME", home.toString());
    builder.environment().put("PATH", "/usr/bin:/bin");
    return builder;
  }

  private static Path program(Path file, String script) throws IOException {
    Files.createDirectories(file.getParent());
    Files.writeString(file, "#!/bin/sh\n" + script + "\n");
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  /** Returns an unpacked archive, which also holds a file that is no part of it. */
  private Distribution archive(String script) throws IOException {
    Path root = Files.createTempDirectory(folder, "archive");
    program(root.resolve("bin/weft"), script);
    program(root.resolve("runtime/java"), "");
    Files.writeString(root.resolve("root.key"), "secret");
    Files.writeString(Files.createDirectory(root.resolve("lib")).resolve("class-path"), "a.jar\n");
    byte[] jar = new byte[1 << 20];
    new Random(1).nextBytes(jar);
    return new Distribution(Files.write(root.resolve("lib/a.jar"), jar).toString());
  }

  private RemoteFacts install(String build, String script) throws Exception {
    return archive(script).copyTo(in -> shell.call(in, "install", build), true).orElseThrow();
  }

  private RemoteFacts finish(String weft) throws Exception {
    return shell.call(out -> out.write("secret\n".getBytes(UTF_8)), "finish", weft);
  }

  private List<String> builds() throws IOException {
    try (Stream<Path> entries = Files.list(installed)) {
      return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
    }
  }

  @Test
  void anUpgradeMovesTheCommandAndKeepsOnlyTheInstallationBeforeIt() throws Exception {
    Files.createDirectories(installed.resolve("draft.123/bin"));
    for (String build : List.of("a", "b", "c")) {
      assertEquals(Optional.empty(), shell.call(Input.NONE, "inspect", build).find("installed"));
      String command = finish(install(build, "echo " + build).get("installed")).get("command");
      assertEquals(home.resolve(".local/bin/weft").toString(), command);
      assertEquals(installed.resolve(build + "/bin/weft"), Path.of(command).toRealPath());
    }
    program(home.resolve("bin/weft"), "exec ~/.local/bin/weft");
    assertEquals(List.of("b", "c"), builds());
    assertFalse(Files.exists(installed.resolve("c/root.key")));

    RemoteFacts found = shell.call(Input.NONE, "inspect", "c");
    assertEquals(installed.resolve("c/bin/weft").toString(), found.get("installed"));
    assertEquals(Optional.empty(), found.find("other"));
    assertEquals(PersonalGrid.digest("secret\n".getBytes(UTF_8)), found.get("ticket-digest"));
    assertEquals(
        PosixFilePermissions.fromString("rw-------"),
        Files.getPosixFilePermissions(Path.of(found.get("ticket"))));
  }

  @Test
  void theUsersOwnCommandIsReportedAndKept() throws Exception {
    Path own = program(home.resolve(".local/bin/weft"), "echo weft 0.0.1");
    assertEquals("weft 0.0.1", shell.call(Input.NONE, "inspect", "a").get("other-version"));

    String weft = install("a", "").get("installed");
    assertEquals(weft, finish(weft).get("command"));
    assertFalse(Files.isSymbolicLink(own));
  }

  @Test
  void theUsersFilesBesideThoseOfTheSetUpAreKept() throws Exception {
    Path renewed = program(home.resolve(".config/weft/ticket.new"), "mine");
    Path unpacked = program(home.resolve(".local/share/weft/weft/bin/weft"), "");
    String error =
        assertThrows(IOException.class, () -> shell.call(Input.NONE, "inspect", "a")).getMessage();
    assertTrue(error.contains("share/weft/weft, and needs that name"), error);

    Files.move(unpacked.resolve("../..").normalize(), home.resolve("away"));
    finish("/bin/true");
    assertTrue(Files.readString(renewed).contains("mine"));
  }

  @Test
  void aFullQuotaIsReportedAndLeavesNothing() throws Exception {
    Files.writeString(home.resolve(".cshrc"), "limit filesize 100k\n");
    String error = assertThrows(IOException.class, () -> install("a", "")).getMessage();
    assertTrue(error.startsWith("on login: ") && error.endsWith("check the quota"), error);
    assertEquals(List.of(), builds());
  }

  @Test
  void anUploadThatIsCutShortInstallsNothing() throws Exception {
    ByteArrayOutputStream whole = new ByteArrayOutputStream();
    archive("")
        .copyTo(
            in -> {
              in.writeTo(whole);
              return RemoteFacts.parse("");
            },
            true);
    Input cut = out -> out.write(whole.toByteArray(), 0, whole.size() - 4);
    assertThrows(IOException.class, () -> shell.call(cut, "install", "a"));
    assertEquals(List.of(), builds());

    Input half = out -> out.write("sec".getBytes(UTF_8));
    assertThrows(IOException.class, () -> shell.call(half, "finish", "/bin/true"));
    assertFalse(Files.exists(home.resolve(".config/weft/ticket")));
  }

  @Test
  void aCopyThatDoesNotRunIsTriedWithoutItsRuntimeAndThenRemoved() throws Exception {
    assertEquals("no JDK", install("a", "echo no JDK >&2; exit 1").get("problem"));
    assertEquals(List.of(), builds());

    install("a", "test ! -d \"${0%/*}/../runtime\"");
    assertEquals(List.of("a"), builds());
  }

  @Test
  void aRendezvousKeepsItsPortIfItCanAndItsFailureIsQuoted() throws Exception {
    Path weft =
        program(
            folder.resolve("weft"),
            """
            [ ! -e "$0.taken$5" ] || { echo "$5 is taken" >&2; exit 1; }
            port=${5#:}; [ "$port" -ne 0 ] || port=$(cat "$0.next")
            echo '{"address":"127.0.0.1:'$port'"}'
            while [ -d "${0%/*}" ]; do sleep 0.1; done
            """);
    Input ticket = out -> out.write("secret\n".getBytes(UTF_8));
    Files.writeString(Path.of(weft + ".next"), "7001");
    assertEquals("127.0.0.1:7001", shell.call(ticket, "start", weft + "").get("bound"));
    Files.writeString(Path.of(weft + ".next"), "7002");
    assertEquals("127.0.0.1:7001", shell.call(ticket, "start", weft + "").get("bound"));
    Files.createFile(Path.of(weft + ".taken:7001"));
    assertEquals("127.0.0.1:7002", shell.call(ticket, "start", weft + "").get("bound"));

    assertTrue(shell.call(Input.NONE, "stop", "0").is("stopped", "yes"));
    assertFalse(shell.call(Input.NONE, "stop", "0").is("stopped", "yes"));
    program(weft, "echo no memory >&2");
    String error =
        assertThrows(IOException.class, () -> shell.call(ticket, "start", weft + "")).getMessage();
    assertEquals("on login: the rendezvous did not start: no memory", error);
  }

  @Test
  void aShellThatRunsNothingIsAnError() {
    RemoteShell restricted = new RemoteShell(_ -> new ProcessBuilder("true"), "login");
    String error = assertThrows(IOException.class, () -> restricted.call(Input.NONE, "stop")) + "";
    assertTrue(error.contains("did not run the set-up"), error);
  }

  @Test
  void aRendezvousOnEveryInterfaceIsListedByNameAndThenByItsPrivateAddresses() {
    RemoteFacts facts =
        RemoteFacts.parse(
            """
            weft-setup bound [0:0:0:0:0:0:0:0]:7400
            weft-setup node login1
            weft-setup address 2001:db8::1
            weft-setup address 192.0.2.1
            weft-setup address nonsense
            weft-setup address 10.0.0.1
            """);
    assertEquals(
        List.of("login1:7400", "10.0.0.1:7400", "192.0.2.1:7400", "[2001:db8:0:0:0:0:0:1]:7400"),
        facts.rendezvous().stream().map(Text::hostPort).toList());
  }
}
