package io.weft.it.guides;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.guides.SshCluster.HOST;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.Lab;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import io.weft.trust.Ticket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** The guide, and then the later life of its personal grid. Each test goes on from the last. */
@NeedsRoot
@Tag("system")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class NotebookGuideTest {
  private static final String INIT = "weft init --ssh " + HOST;
  private static final String TICKET = ".config/weft/ticket";
  private static final String GET = "curl -sSf http://127.0.0.1:8888/";

  private static Lab lab;
  private static SshCluster cluster;
  private static LabUser laptop;
  private static Guide guide;
  private static WeftProcess job;

  @BeforeAll
  static void open() throws Exception {
    lab = Lab.open(Duration.ofMillis(2));
    cluster = new SshCluster(lab);
    laptop = cluster.laptop;
    guide =
        new Guide(
            "notebook.md",
            Map.of("laptop", laptop.host(), "login node", cluster.login1.host()),
            host -> cluster.command(host.equals(laptop.host()) ? laptop : cluster.login1, "bash"));
  }

  @AfterAll
  static void close() throws Exception {
    lab.close();
  }

  private static Ticket ticket(LabUser user) throws Exception {
    return Ticket.load(user.home().resolve(TICKET).toString());
  }

  @Test
  @Order(1)
  void theUsersOwnFilesAreNeverReplaced() throws Exception {
    Path site = laptop.write(".config/weft/site.xml", "<site/>");
    assertHas(cluster.run(2, laptop, INIT).err(), "site.xml", "<ssh host=\"" + HOST + "\"/>");
    assertEquals("<site/>", Files.readString(site));
    Files.delete(site);

    for (LabUser user : List.of(laptop, cluster.login1)) {
      assertEquals(0, cluster.logins());
      Path own = user.write(TICKET, "mine");
      assertHas(cluster.run(2, laptop, INIT).err(), own.toString(), "Move it away");
      assertEquals("mine", Files.readString(own));
      Files.delete(own);
    }
    assertFalse(Files.exists(cluster.login1.home().resolve(".local")));
  }

  @Test
  @Order(2)
  void aRequestThatIsMadeWhileTheJobIsQueuedReachesJupyter() throws Exception {
    guide.next();
    guide.next();
    guide.next();
    guide.assertFinished();
    laptop.host().awaitListening(8888);
    WeftProcess first = cluster.start(laptop, GET + "api/contents --verbose");
    first.awaitErr("GET /api/contents");

    byte[] result = new byte[4 << 20];
    new Random(1).nextBytes(result);
    Files.write(cluster.node.write("result.bin", ""), result);
    job = cluster.runQueuedJob();
    assertHas(first.assertExit(0).out(), "\"name\": \"result.bin\"");

    // The first request may have taken the relay, so this waits until the choice has settled.
    assertHas(cluster.run(0, laptop, "weft ping notebook").out(), "tls/ssh");
    PacketCounter bySsh = cluster.login1.host().countSent("tcp sport 22");
    cluster.run(0, laptop, GET + "files/result.bin --referer http://127.0.0.1:8888/ -o copy");
    assertEquals(
        -1,
        Files.mismatch(laptop.home().resolve("copy"), cluster.node.home().resolve("result.bin")));
    assertTrue(bySsh.bytes() > result.length, "the bytes did not pass sshd");

    assertEquals(1, cluster.logins());
    String java = SshCluster.servers(cluster.login1).getFirst().info().command().orElseThrow();
    assertHas(java, "alice smith/.local/share/weft/installed/");
  }

  @Test
  @Order(3)
  void theLaptopCanRunCommandsOnTheClusterButNotTheOtherWayRound() throws Exception {
    guide.run(laptop.host(), "kill $!; wait $! || true");
    Path site = laptop.home().resolve(".config/weft/site.xml");
    String agent = "<agent><forward listen='8888' to='notebook:web'/><exec/></agent></site>";
    Files.writeString(site, Files.readString(site).replace("</site>", agent));
    cluster.run(0, laptop, "weft up --name laptop");

    try (WeftProcess shell =
        cluster.start(cluster.node, "~/.local/bin/weft node --name hpc --exec")) {
      shell.awaitReady();
      assertEquals("node1\n", cluster.run(0, laptop, "weft exec hpc hostname").out());
    }
    assertHas(
        cluster.run(255, cluster.node, "~/.local/bin/weft exec laptop true").err(), "derived");
  }

  @Test
  @Order(4)
  void aLaptopThatWakesWithANewAddressReplacesItsLogin() throws Exception {
    cluster.run(0, laptop, GET + "api");
    long logins = cluster.logins();
    List<String> pids = SshCluster.processes(laptop).stream().map(each -> "" + each.pid()).toList();
    laptop.host().shell("kill -STOP \"$@\"", pids.toArray(String[]::new));
    laptop.host().moveTo(lab.site("office", SiteKind.FIREWALL));
    Thread.sleep(Duration.ofSeconds(Long.getLong("weft.suspension", 0)));
    laptop.host().shell("kill -CONT \"$@\"", pids.toArray(String[]::new));

    String answer = cluster.run(0, laptop, GET + "api -w ' after %{time_total} s'").out();
    assertHas(answer, "version");
    IO.println("The notebook answered " + answer);
    assertEquals(logins + 1, cluster.logins());
  }

  @Test
  @Order(5)
  void afterARebootAnotherLoginNodeTakesOverAndTheRunningJobFindsIt() throws Exception {
    Ticket before = ticket(cluster.node);
    String site = Files.readString(laptop.home().resolve(".config/weft/site.xml"));
    cluster.leadNameTo(cluster.login2);
    // The shell that watches the server goes first, so that nothing is tidied up.
    SshCluster.servers(cluster.login1).getFirst().parent().orElseThrow().destroyForcibly();
    SshCluster.processes(cluster.login1).forEach(ProcessHandle::destroyForcibly);

    assertFalse(cluster.run(0, laptop, INIT).err().contains("Installing"));
    assertEquals(1, SshCluster.servers(cluster.login2).size());
    assertEquals("alice", ticket(laptop).credential().owner());
    assertEquals(before.credential(), ticket(cluster.node).credential());
    assertEquals(site, Files.readString(laptop.home().resolve(".config/weft/site.xml")));
    job.awaitErr("has rejoined");
    cluster.run(0, laptop, "weft up --name laptop");
    assertHas(cluster.run(0, laptop, GET + "api").out(), "version");
    assertHas(cluster.run(0, cluster.node, "~/.local/bin/weft nodes").out(), "notebook", "laptop");
  }

  @Test
  @Order(6)
  void fromTheFirstLoginNodeTheRendezvousOnTheOtherIsKeptAndCanBeStopped() throws Exception {
    List<ProcessHandle> servers = SshCluster.servers(cluster.login2);
    cluster.leadNameTo(cluster.login1);
    cluster.run(0, laptop, INIT);
    assertEquals(servers, SshCluster.servers(cluster.login2));
    assertEquals(List.of(), SshCluster.servers(cluster.login1));

    assertHas(cluster.run(0, laptop, "weft down --ssh " + HOST).err(), "has stopped");
    assertEquals(List.of(), SshCluster.servers(cluster.login2));
  }

  @Test
  @Order(7)
  void aChangeOfHostIsPointedOut() throws Exception {
    String unedited =
        """
        <!-- Written by "weft init", which leaves this file alone once you have edited it. -->
        <site>
          <settings> <ssh host="former"/> </settings>
        </site>
        """;
    laptop.write(".config/weft/site.xml", unedited);
    assertHas(cluster.run(0, laptop, INIT).err(), "in place of former", "weft down --ssh former");
  }
}
