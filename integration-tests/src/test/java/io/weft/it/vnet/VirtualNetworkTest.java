package io.weft.it.vnet;

import static io.weft.it.AuditedConnection.assertEncrypted;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.LabProcess;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.sites.TwoSites;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * Ordinary programs under {@code weft run}. The nodes a, b and c are alice's parts of one job. The
 * host of c, in the other site, has the same address as that of b, on the LAN of a.
 */
@NeedsRoot
@Tag("system")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class VirtualNetworkTest {
  // The ports of sockets.py.
  private static final int MAIN = 7000;
  private static final int GREETER = 7001;
  private static final int NAMED = 7003;
  private static final int DUAL_STACK = 7004;
  private static final int RESTRICTED = 7005;
  private static final int CLOSED = 7006;

  private static final Set<String> DIRECT = Set.of("direct");
  private static final int MEBIBYTE = 1 << 20;

  private TwoSites sites;
  private RunShell a;
  private RunShell b;
  private RunShell c;

  /** Bob's, on the host of a, and in no job. */
  private RunShell d;

  @BeforeAll
  void start() throws IOException {
    sites = new TwoSites();
    for (String name : List.of("sockets.py", "hooks.c")) {
      try (InputStream in = getClass().getResourceAsStream("/vnet/" + name)) {
        Files.copy(in, sites.bin().resolve(name));
        assertTrue(sites.bin().resolve(name).toFile().setExecutable(true, false));
      }
    }
    LabUser onB = sites.user("alice", "n2.lyon");
    Path rules = onB.write("b.xml", "<site><allow service='7005' peer='c.oslo'/></site>");
    a = new RunShell(sites, sites.user("alice", "n1.lyon"), "a", "--job", "j");
    b = new RunShell(sites, onB, "b", "--job", "j", "--site-file", rules.toString());
    c = new RunShell(sites, sites.user("alice", "n2.oslo"), "c", "--job", "j");
    d = new RunShell(sites, sites.user("bob", "n1.lyon"), "d", "--allow", "a.lyon");
    a.run("true");
    for (RunShell server : List.of(b, c, d)) {
      server.serve("python3 \"$(type -P sockets.py)\" serve", DUAL_STACK);
    }
  }

  @AfterAll
  void stop() throws IOException {
    sites.close();
  }

  private String script() {
    return sites.bin().resolve("sockets.py").toString();
  }

  private WeftProcess weft(LabUser user, String words) throws IOException {
    return new WeftProcess(sites.command(user, ("weft " + words).split(" ", -1)));
  }

  @Test
  void socketsBetweenSitesGoThroughTheAgents() throws IOException {
    try (PacketCounter plain = a.user.host().countSent("oifname eth0 tcp dport 7000-7006")) {
      a.check("semantics c-oslo");
      assertEquals(0, plain.packets());
    }
    assertEncrypted(a.paths("c.oslo", MAIN));
    assertEncrypted(c.paths("a.lyon", MAIN));
  }

  @Test
  void socketsOnTheLanOfAJobAreDirect() throws IOException {
    awaitDirect("b-lyon", "b.lyon");
    try (PacketCounter plain = a.user.host().countSent("oifname eth0 tcp dport " + MAIN)) {
      a.check("semantics b-lyon");
      assertTrue(plain.bytes() > MEBIBYTE);
    }
    assertEquals(DIRECT, a.paths("b.lyon", MAIN));
    assertEquals(DIRECT, b.paths("a.lyon", MAIN));
  }

  @Test
  void socketsOnOneHostAreDirect() throws IOException {
    awaitDirect("d-lyon", "d.lyon");
    a.check("semantics d-lyon");
    assertEquals(DIRECT, d.paths("a.lyon", MAIN));
    b.check("semantics b-lyon");
    b.check("other_addresses");
  }

  /** On a busy machine the first connects do not wait for the probe of the LAN. */
  private void awaitDirect(String label, String node) throws IOException {
    for (int i = 0; i < 20 && !a.pathsSoFar(node, GREETER).contains("direct"); i++) {
      a.check("greeting " + label);
    }
  }

  @Test
  void aSiteFileThatRequiresEncryptionRulesOutTheDirectPath() throws IOException {
    LabUser user = sites.user("alice", "n3.lyon");
    Path rules = user.write("e.xml", "<site><require encryption='true'/></site>");
    RunShell e = new RunShell(sites, user, "e", "--job", "j", "--site-file", rules.toString());
    e.serve("python3 " + script() + " serve", DUAL_STACK);
    e.check("greeting b-lyon");
    a.check("greeting e-lyon");
    assertEncrypted(e.paths("b.lyon", GREETER));
    assertEncrypted(e.paths("a.lyon", GREETER));
    e.process.close();
  }

  @Test
  void aLimitOnServicesAppliesToPortsOnEveryPath() throws IOException {
    LabUser user = sites.user("alice", "n2.lyon");
    Path rules = user.write("f.xml", "<site><limit service='7001 7031'/></site>");
    RunShell f = new RunShell(sites, user, "f", "--job", "j", "--site-file", rules.toString());
    f.serve("socat TCP-LISTEN:7031,fork SYSTEM:'printf hello'", 7031);
    f.serve("socat TCP-LISTEN:7032,fork SYSTEM:'printf hello'", 7032);
    for (RunShell caller : List.of(a, b, c)) {
      caller.check("greeting f-lyon 7031");
      caller.check("refused f-lyon 7032");
    }
    for (String host : List.of("b-lyon", "c-oslo")) {
      f.check("greeting " + host);
      f.check("refused " + host + " " + MAIN);
    }
    assertTrue(f.process.log().contains("other nodes cannot reach port 7032"), f.process::log);
    f.process.close();
  }

  @Test
  void portsAreOpenToTheOwnerAndToThoseAllowed() throws IOException {
    d.check("refused b-lyon " + GREETER);
    assertTrue(d.process.log().contains("start b.lyon with --allow d.lyon"), d.process::log);
    // The direct path is checked as the other is, on a host and on a LAN.
    a.serve("python3 -m http.server 7010", 7010);
    d.check("refused a-lyon 7010");
    awaitDirect("b-lyon", "b.lyon");
    a.check("refused b-lyon " + RESTRICTED);
    c.check("greeting b-lyon " + RESTRICTED);
    assertEquals(Set.of(), b.pathsSoFar("a.lyon", RESTRICTED));
  }

  @Test
  void anotherUserWhoTakesAClosedPortGetsNoConnection() throws IOException {
    a.run("python3 -c 'import socket; socket.create_server((\"\", 7011))'");
    try (LabProcess other =
        new LabProcess(
            "bob", sites.command(d.user, "python3", script(), "listen_until_told", "7011"))) {
      assertEquals("ready", other.readLine());
      c.check("refused a-lyon 7011");
      b.check("refused a-lyon 7011");
      assertEquals("not called", other.ask(""));
    }
  }

  @Test
  void theAgentsLoopbackPortAnswersNobodyElse() throws IOException {
    a.check("greeting c-oslo");
    String port = a.run("ss -Hltn src 127.87.0.1 | awk '{sub(/.*:/, \"\", $4); print $4; exit}'");
    sites.shell(d.user, "python3 " + script() + " is_silent 127.87.0.1 " + port);
  }

  @Test
  void aConnectToASilentNodeStaysPendingAndCanBeGivenUp() throws IOException {
    a.check("silent_peer c-oslo " + c.process.pid());
  }

  @Test
  void manyConnectionsNeedNoThreadEach() throws IOException {
    int count = Integer.getInteger("weft.connections", 300);
    String threads = a.check("many c-oslo " + count + " " + a.process.pid());
    assertTrue(Integer.parseInt(threads) < 100, threads);
  }

  @Test
  void namesResolveAndOrdinaryOnesNeedNoRendezvous() throws IOException {
    assertEquals("a-lyon", a.run("hostname"));
    d.check("names c oslo");
    a.check("names c oslo");
    a.check("no_such_node");
    a.user.host().addName("db-main", "192.168.1.99");
    a.user.host().addName("db-lyon", "192.168.1.98");
    a.check("greeting c-oslo");
    sites.grid().server().pause();
    try {
      assertEquals(
          "192.168.1.99\n192.168.1.98", a.run("getent hosts db-main db-lyon | cut -d' ' -f1"));
      a.check("greeting c-oslo");
    } finally {
      sites.grid().server().wake();
    }
  }

  @Test
  void datagramsFailButAProgramLearnsItsAddress() throws IOException {
    a.check("datagrams c-oslo");
  }

  @Test
  void routesLeadToTheVirtualNetwork() throws IOException {
    String own = a.run("hostname -i");
    String route = a.run("ip route get $(getent hosts c-oslo | cut -d' ' -f1)");
    assertTrue(route.contains("dev eth0 src " + own) && !route.contains("via"), route);
    assertTrue(a.run("ip route").contains("240.0.0.0/4 dev eth0"));
  }

  @Test
  void theShimIsCleanUnderTheSanitizers() throws IOException {
    Path shim = sites.bin().resolve("sanitized.so");
    Path hooks = sites.bin().resolve("hooks");
    sites
        .lab()
        .hub()
        .shell(
            """
            flags='-g -fsanitize=address,undefined -fno-sanitize-recover=all'
            "$1/bundles/cli/src/main/c/build" "$2" $flags -O1
            gcc -pthread -Wall -Werror -o "$3" "$3.c"
            """,
            System.getProperty("weft.checkout"),
            shim.toString(),
            hooks.toString());
    awaitDirect("b-lyon", "b.lyon"); // Another test expects no other path to b in the log.
    String check = "hooks c-oslo $(getent hosts c-oslo | cut -d' ' -f1)";
    a.run(check);
    a.run(
        """
        export ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$(gcc -print-file-name=libasan.so):%s
        %s
        for words in 'semantics c-oslo' 'addresses b-lyon' 'names c oslo' 'datagrams c-oslo'; do
          python3 %s $words
        done
        """
            .formatted(shim, check, script()));
  }

  @Test
  void runOutlivesItsProgramUntilTheBytesAreDelivered() throws Exception {
    try (WeftProcess run = weft(a.user, "run -- python3 " + script() + " write_and_exit c-oslo")) {
      assertEquals(run.assertExit(0).out().strip(), a.check("last_digest c-oslo"));
    }
  }

  @Test
  void runFailsIfThePeerDiesBeforeTheBytesAreDelivered() throws Exception {
    try (WeftProcess sink =
        weft(c.user, "run --name sink -- python3 " + script() + " never_read")) {
      sink.awaitOut("ready");
      try (WeftProcess run =
          weft(a.user, "run -- python3 " + script() + " fill_and_exit sink.oslo.weft")) {
        run.awaitOut("written");
        List<ProcessHandle> program = sink.process().descendants().toList();
        sink.signal("KILL");
        sink.process().waitFor();
        program.forEach(ProcessHandle::destroyForcibly);
        String error = run.assertExit(1).err();
        assertTrue(error.contains("not all that the program wrote has reached sink.oslo"), error);
      }
    }
  }

  /** With no default route, the launcher's first choice of interface is a decoy. */
  @Test
  void partsOfTwoOwnersFindTheirLanAmongDecoys() throws Exception {
    LabUser bob = sites.user("bob", "n1.oslo");
    bob.host()
        .shell(
            "ip route add \"$1\" $(ip route show default | cut -d' ' -f2-); ip route del default",
            sites.lab().hub().address());
    try (WeftProcess _ = weft(c.user, "run --job two --with bob --name q --serve")) {
      RunShell p = new RunShell(sites, bob, "p", "--job", "two", "--with", "alice", "--hosts", "2");
      p.serve("python3 " + script() + " serve", DUAL_STACK);
      p.run("weft exec q-oslo python3 " + script() + " addresses p-oslo");
      assertEquals(DIRECT, p.paths("q.oslo", NAMED));
      c.check("refused p-oslo " + GREETER);
      p.process.finish();
    }
  }

  @Test
  void portsAreServicesForTheProxyAndTheSocketFactories() throws Exception {
    try (WeftProcess _ = weft(a.user, "proxy 1080").awaitReady()) {
      String url = "-x socks5h://127.0.0.1:1080 telnet://c.oslo.weft:" + GREETER + " </dev/null";
      assertEquals("hello", sites.shell(a.user, "curl -sS " + url).strip());
    }
    ProcessBuilder java =
        sites.grid().java(b.user.host(), FactoryPeer.class, "c.oslo.weft", "" + GREETER);
    java.environment().put("WEFT_NAME", "factory");
    java.environment().put("WEFT_TICKET", sites.grid().ticketOf("alice", "lyon"));
    try (WeftProcess peer = new WeftProcess(java)) {
      peer.awaitOut("listening");
      c.check("greeting factory.lyon.weft 4000");
    }
  }

  @Test
  void connectionsBreakWhenTheAgentDies() throws Exception {
    String command = "exec weft run -- python3 " + script() + " agent_dies c-oslo >dies.out 2>&1";
    try (WeftProcess run = new WeftProcess(sites.command(a.user, "bash", "-c", command))) {
      a.run(
          "until grep -qs connected dies.out; do kill -0 %s; sleep 0.1; done"
              .formatted(run.process().pid()));
      run.signal("KILL");
      a.run("until grep -q 'broken\\|Error' dies.out; do sleep 0.1; done");
      assertEquals("connected\nbroken", a.run("cat dies.out"));
    }
  }

  @Test
  void anAmbiguousLabelIsRefused() throws Exception {
    LabUser user = sites.user("alice", "n1.oslo");
    Path ticket = user.write("other.ticket", sites.grid().ticketOf("alice", "y-oslo"));
    try (WeftProcess other = weft(user, "node --name x --ticket " + ticket).awaitReady();
        WeftProcess run = weft(user, "run --name x-y -- true")) {
      String error = run.assertExit(1).err();
      assertTrue(error.contains("x.y-oslo") && error.contains("x-y.oslo"), error + other);
    }
  }

  @Test
  void portsAreServicesForForwardAndExpose() throws Exception {
    try (WeftProcess _ = weft(a.user, "forward 7020 c.oslo:" + GREETER).awaitReady();
        WeftProcess _ = weft(c.user, "expose --name shop 80 127.0.0.1:" + GREETER).awaitReady()) {
      sites.shell(a.user, "python3 " + script() + " greeting 127.0.0.1 7020");
      a.check("greeting shop.oslo.weft 80");
      a.check("refused shop-oslo " + CLOSED);
    }
  }

  @Test
  void curlIperfAndSshNeedNoOptions() throws IOException {
    c.run(
        """
        mkdir web; echo from-oslo >web/page
        ssh-keygen -q -t ed25519 -N '' -f key
        """);
    a.user.write("key", c.run("cat key") + "\n");
    c.serve("python3 -m http.server -d web 8000", 8000);
    c.serve("iperf3 -s -1", 5201);
    c.serve(
        "/usr/sbin/sshd -D -e -f /dev/null -p 2222 -h $PWD/key -o PidFile=none -o StrictModes=no"
            + " -o AuthorizedKeysFile=$PWD/key.pub",
        2222);
    assertEquals("from-oslo", a.run("curl -sS http://c.oslo.weft:8000/page"));
    assertTrue(a.run("iperf3 -c c-oslo -n 4M").contains("receiver"));
    String client =
        a.run(
            "ssh -i key -p 2222 -o LogLevel=error -o StrictHostKeyChecking=no"
                + " -o UserKnownHostsFile=/dev/null c-oslo 'echo $SSH_CLIENT'");
    assertTrue(client.startsWith(a.run("hostname -i") + " "), client);
    for (int port : List.of(8000, 5201, 2222)) {
      assertEncrypted(c.paths("a.lyon", port));
    }
  }
}
