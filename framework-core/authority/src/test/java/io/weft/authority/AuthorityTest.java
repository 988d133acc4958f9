package io.weft.authority;

import static io.weft.authority.Fixtures.DAY;
import static io.weft.authority.Fixtures.HERE;
import static io.weft.authority.Fixtures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.trust.Credential;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AuthorityTest {
  @TempDir Path folder;

  @Test
  void anOpenedGridIssuesTicketsThatItsRendezvousAccepts() throws Exception {
    Path grid = folder.resolve("new/grid");
    Authority.init(grid, HERE);
    Ticket server = Ticket.load(grid.resolve("rendezvous.ticket").toString());
    assertEquals(server.encode(), Authority.open(grid).rendezvousTicket().encode());
    Files.delete(grid.resolve("rendezvous.ticket"));
    Ticket node = Authority.open(grid).invite("lyon", "*", DAY, List.of());
    assertEquals(HERE, node.rendezvous());
    assertEquals(node.credential(), new Trust(server).verify(node.credential().encoded()));
  }

  @Test
  void onlyTheOwnerCanOpenAnythingInTheFolder() throws IOException {
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    Authority.init(folder, HERE).invite("lyon", "*", DAY, List.of());
    try (Stream<Path> walk = Files.walk(folder)) {
      List<Path> paths = walk.toList();
      assertEquals(8, paths.size());
      for (Path path : paths) {
        assertEquals(
            Files.isDirectory(path) ? "rwx------" : "rw-------",
            PosixFilePermissions.toString(Files.getPosixFilePermissions(path)));
      }
    }
  }

  @Test
  void initTouchesNeitherAGridNorOtherFiles() throws IOException {
    Path grid = folder.resolve("grid");
    Authority.init(grid, HERE);
    Path key = grid.resolve("root.key");
    String before = Files.readString(key);
    assertFails(ConfigException.class, () -> Authority.init(grid, HERE), "already holds a grid");
    assertFails(ConfigException.class, () -> Authority.init(folder, HERE), "not empty");
    assertFails(ConfigException.class, () -> Authority.init(key, HERE), "already exists");
    assertEquals(before, Files.readString(key));
  }

  @Test
  void ofConcurrentInitsOneWinsAndLeavesAWholeGrid() throws Exception {
    List<Authority> winners = new ArrayList<>();
    for (Future<Authority> attempt : atOnce(() -> Authority.init(folder, HERE))) {
      if (attempt.state() == Future.State.SUCCESS) {
        winners.add(attempt.get());
      } else {
        assertInstanceOf(ConfigException.class, attempt.exceptionNow());
      }
    }
    assertEquals(1, winners.size());
    Credential node = Authority.open(folder).invite("lyon", "*", DAY, List.of()).credential();
    assertEquals(node, new Trust(winners.getFirst().rendezvousTicket()).verify(node.encoded()));
  }

  @Test
  void concurrentInvitesAreAllRecordedWithoutTheirSecrets() throws Exception {
    Authority.init(folder, HERE);
    for (Future<Ticket> invite :
        atOnce(() -> Authority.open(folder).invite("lyon", "job-*", DAY, List.of()))) {
      Credential issued = invite.get().credential();
      String record = Files.readString(folder.resolve("issued").resolve(issued.id()));
      assertEquals(
          List.of(
              "id=" + issued.id(),
              "role=node",
              "site=lyon",
              "names=job-*",
              "owner=" + issued.id(),
              "expires=" + issued.expires()),
          record.lines().filter(line -> !line.startsWith("issued=")).toList());
    }
  }

  @Test
  void aTicketDoesNotOutliveTheRoot() throws IOException {
    Authority grid = Authority.create(HERE);
    Ticket ticket = grid.invite("lyon", "*", Duration.ofSeconds(Long.MAX_VALUE), List.of());
    assertEquals(grid.rendezvousTicket().credential().expires(), ticket.credential().expires());
  }

  @Test
  void aTicketMayNameOtherAddresses() throws IOException {
    List<InetSocketAddress> inside = List.of(InetSocketAddress.createUnresolved("::1", 1));
    Ticket ticket = Authority.create(HERE).invite("lyon", "*", DAY, inside);
    assertEquals(inside, Ticket.load(ticket.encode()).rendezvous());
  }

  @Test
  void badArgumentsAreNamed() {
    Authority grid = Authority.create(HERE);
    assertFails(ConfigException.class, () -> grid.invite("a.b", "*", DAY, HERE), "bad site");
    assertFails(
        ConfigException.class, () -> grid.invite("a", "*.a", DAY, HERE), "without its site");
    assertFails(ConfigException.class, () -> grid.invite("a", "*", Duration.ZERO, HERE), "30d");
    assertFails(ConfigException.class, () -> Authority.init(folder, List.of()), "1 to 16");
  }

  @Test
  void aBadFolderIsNamedWithTheFix() throws IOException {
    assertFails(ConfigException.class, () -> Authority.open(folder), "weft init");
    Path grid = folder.resolve("grid");
    Authority.init(grid, HERE);
    Authority.init(folder.resolve("other"), HERE);
    Files.writeString(grid.resolve("root.key"), Files.readString(folder.resolve("other/root.key")));
    assertFails(ConfigException.class, () -> Authority.open(grid), "not the key of root.pem");
    Files.writeString(grid.resolve("root.pem"), "junk");
    assertFails(ConfigException.class, () -> Authority.open(grid), "root.pem", "damaged");
    Files.writeString(grid.resolve("grid.properties"), "format=2\n");
    assertFails(ConfigException.class, () -> Authority.open(grid), "format 2", "upgrade");
  }

  private static <T> List<Future<T>> atOnce(Callable<T> task) throws InterruptedException {
    try (ExecutorService threads = Executors.newFixedThreadPool(8)) {
      return threads.invokeAll(Collections.nCopies(8, task));
    }
  }

  @Test
  void aRootKeyThatOthersCanReadIsRefused() throws IOException {
    Authority.init(folder, HERE);
    Files.setPosixFilePermissions(
        folder.resolve("root.key"), PosixFilePermissions.fromString("rw-r--r--"));
    String reason = assertThrows(ConfigException.class, () -> Authority.open(folder)).getMessage();
    assertTrue(reason.contains("chmod 600"), reason);
  }
}
