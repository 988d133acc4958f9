package io.weft.it.vnet;

import static io.weft.it.AuditedConnection.assertEncrypted;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.sites.TwoSites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** omniORB, gSOAP and rsync under {@code weft run}, on two hosts with one name and one address. */
@NeedsRoot
@Tag("system")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MiddlewareTest {
  private static final int MEBIBYTE = 1 << 20;

  private static final String BUILD =
      """
      cp ../examples/corba/* src/test/resources/middleware/* "$1"
      cd "$1"
      omniidl -bcxx heat.idl
      g++ -c heatSK.cc
      g++ -o cool cool.cc heatSK.o -lomniORB4 -lomnithread
      g++ -o watch-heat watch.cc heatSK.o -lomniORB4 -lomnithread
      soapcpp2 -c -L -w -x echo.h
      gcc -o soap-echo echo.c soapC.c soapClient.c soapServer.c $(pkg-config --cflags --libs gsoap)
      chmod a+rx ./*
      """;

  private TwoSites sites;
  private RunShell server;
  private RunShell client;

  @BeforeAll
  void start() throws IOException {
    sites = new TwoSites();
    server = new RunShell(sites, sites.user("alice", "n1.lyon"), "server");
    client = new RunShell(sites, sites.user("alice", "n1.oslo"), "client");
    sites.lab().hub().shell(BUILD, sites.bin().toString());
  }

  @AfterAll
  void stop() throws IOException {
    sites.close();
  }

  @Test
  void anOmniOrbServerIsFoundInOmniNamesAndCallsBack() throws IOException {
    server.serve("omniNames -start -datadir .", 2809);
    server.run(
        """
        cool -ORBInitRef NameService=corbaname::server-lyon >cool.log 2>&1 &
        until grep -qs ready cool.log; do kill -0 $! || { cat cool.log; exit 1; }; sleep 0.05; done
        """);

    assertEquals(
        "called back with 500 degrees\ncalled back with 354 degrees",
        client.run("watch-heat corbaname::server.lyon.weft#simulation"));
    assertEncrypted(client.paths("server.lyon", 2809));
    assertEncrypted(client.pathsFrom("server.lyon"));
  }

  @Test
  void aJacorbServerCallsAnOmniOrbClientBack() throws Exception {
    String script =
        """
        export JDK_JAVA_OPTIONS='-XX:+UseSerialGC -XX:TieredStopAtLevel=1'
        weft java --corba org.jacorb.idl.parser -d stubs "$1/heat.idl"
        weft java --corba com.sun.tools.javac.Main -d classes "$1"/{Cool,Orbs}.java stubs/heat/*.java
        exec weft java --corba --name sim -DOAPort=2809 -cp classes Cool
        """;
    try (WeftProcess jacorb =
        new WeftProcess(
            sites.command(server.user, "bash", "-ec", script, "bash", sites.bin().toString()))) {
      jacorb.awaitOut("the simulation is ready");

      String output = client.run("watch-heat corbaloc::sim.lyon.weft/cool/heat/simulation");

      assertTrue(output.matches("(called back with \\d+ degrees\n?){2}"), output);
      assertEncrypted(client.paths("sim.lyon", 2809));
      assertEncrypted(client.pathsFrom("sim.lyon"));
      jacorb.awaitErr("a viewer has gone");
    }
  }

  @Test
  void aGsoapServerEchoesALargeMessageAndSeesItsCaller() throws IOException {
    server.serve("soap-echo", 8080);
    String output = client.run("soap-echo http://server.lyon.weft:8080/");

    String address = client.run("hostname -i");
    assertTrue(output.matches("server-lyon answered (::ffff:)?" + address), output);
    assertEncrypted(client.paths("server.lyon", 8080));
  }

  @Test
  void anRsyncDaemonAdmitsAClientByItsHostName() throws IOException {
    LabUser user = server.user;
    user.write(
        "rsyncd.conf",
        """
        [inbox]
        path = %s
        use chroot = no
        read only = no
        hosts allow = client-oslo
        """
            .formatted(user.home()));
    server.serve("rsync --daemon --no-detach --port 8730 --config rsyncd.conf", 8730);
    PacketCounter crossing = sites.countBetweenSites();
    long relayed = sites.grid().counters().relayedBytes();

    client.run(
        """
        head -c 4M /dev/urandom >data
        rsync data rsync://server-lyon:8730/inbox/
        rsync rsync://server-lyon:8730/inbox/data copy
        cmp data copy
        """);

    Path sent = client.user.home().resolve("data");
    assertEquals(-1, Files.mismatch(sent, user.home().resolve("data")));
    assertEncrypted(client.paths("server.lyon", 8730));
    // The first bytes may take the relay, while the hole is being punched.
    assertTrue(crossing.bytes() + sites.grid().counters().relayedBytes() - relayed > 8 * MEBIBYTE);
  }
}
