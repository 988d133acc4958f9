package io.weft.it.job;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.LabSite;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import io.weft.sites.TwoSites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How the parts of a job find each other, and how they end together. */
@NeedsRoot
@Tag("system")
class RunJobTest extends OnTwoSites {
  /**
   * Leaves a daemon with no parent or session on every host, as MPI does, and prints the pids. Like
   * many servers it sets its process title, which overwrites its environment.
   */
  private static final String START_DAEMONS =
      """
      code='$0 = "daemon"; $SIG{TERM} = "IGNORE"; $pid = fork and print "pid $pid\\n" and exit;'
      daemon="setsid perl -e '$code close STDIN; close STDOUT; close STDERR; sleep 300'"
      eval "$daemon"
      for host in $(sed 1d "$WEFT_HOSTFILE" | cut -d' ' -f1); do weft exec "$host" "$daemon"; done
      echo "pid $$"; echo "folder $WEFT_RUN"
      """;

  @Test
  void partsJoinInAnyOrderAndOnlyTheLauncherRunsCommands() throws Exception {
    LabUser early = alice("n1.oslo");
    WeftProcess first = run(early, "--job sim --serve --slots 3 --name n1");
    first.awaitErr("whose launcher may run commands here as alice");
    WeftProcess launcher =
        run(
            alice("n1.lyon"),
            "--job sim --hosts 3 --slots 2 --name n1",
            """
            cat "$WEFT_HOSTFILE"
            weft exec n1-oslo 'hostname; pwd; weft exec n2-lyon true || echo "refused $?"' </dev/null
            read -r _
            """
                + START_DAEMONS
                + "exit 5");
    launcher.awaitErr("n1.oslo \\(n1\\) of owner alice joined job sim with 3 slots: 2 of 3");
    // As when srun starts a part on the launcher's host too.
    WeftProcess idle = run(alice("n1.lyon"), "--job sim --serve");
    launcher.awaitErr("is on the host of n1.lyon, which counts once");
    WeftProcess mistake = run(early, "--job sim --serve");
    mistake.awaitErr("this one only waits");
    mistake.signal("INT");
    assertFalse(mistake.assertExit(130).err().contains("left job"), mistake::toString);
    first.signal("USR1");
    WeftProcess last =
        start(alice("n2.lyon"), "taskset -c 0 weft run --job sim --serve --name n2".split(" "));

    launcher.awaitOut("refused 255\n");
    assertHas(
        launcher.out(),
        "n1-lyon slots=2\nn2-lyon slots=1\nn1-oslo slots=3\nn1-oslo\n" + early.home() + "\n");
    WeftProcess surplus = run(alice("n2.oslo"), "--job sim --serve");
    WeftProcess second = run(alice("n2.oslo"), "--job sim --hosts 1", "echo merged");
    WeftProcess outsider = start(alice("n2.oslo"), "weft", "exec", "n1.oslo", "true");
    assertHas(surplus.assertExit(2).err(), "already has its 3 hosts");
    assertHas(second.assertExit(2).err(), "job sim already has a launcher");
    outsider.assertExit(255);

    launcher.type("\n").assertExit(5);
    for (WeftProcess part : List.of(first, idle, last)) {
      assertHas(part.assertExit(5).err(), "bash exited with status 5");
    }
    assertEquals(List.of(), survivors(launcher, 4));
    sites.shell(early, "test ! -e " + launcher.awaitOut("folder (.*)\n").group(1));
  }

  @Test
  void twoUsersShareHostsAndAJobNameAndMeetOnlyWithWith() throws Exception {
    String script = "weft exec $(tail -1 $WEFT_HOSTFILE | cut -d' ' -f1) id -un";
    LabUser bob = sites.user("bob", "n1.oslo");
    WeftProcess alices = run(alice("n1.lyon"), "--job cg --hosts 2", script);
    WeftProcess bobsHost = run(bob, "--job cg --serve");
    bobsHost.awaitErr("for another owner; to join it, give --with alice");
    WeftProcess bobs = run(sites.user("bob", "n1.lyon"), "--job cg --hosts 2", script);
    WeftProcess alicesHost = run(alice("n1.oslo"), "--job cg --serve");
    WeftProcess shared = run(alice("n1.lyon"), "--job both --with bob --hosts 2", script);
    WeftProcess sharedHost = run(bob, "--job both --with alice --serve");

    assertEquals("alice\n", alices.endInput().assertExit(0).out());
    assertEquals("bob\n", bobs.endInput().assertExit(0).out());
    assertEquals("bob\n", shared.endInput().assertExit(0).out());
    for (WeftProcess part : List.of(alicesHost, bobsHost, sharedHost)) {
      part.assertExit(0);
    }
  }

  @Test
  void theLauncherStartsCommandsWhileTheRendezvousIsAway() throws Exception {
    WeftProcess part = run(alice("n2.lyon"), "--job away --serve --name b");
    WeftProcess launcher =
        run(
            alice("n1.lyon"),
            "--job away --hosts 2 --name a",
            "echo started; read -r _; weft exec b-lyon hostname </dev/null");
    launcher.awaitOut("started\n");

    sites.grid().server().kill();
    try {
      assertEquals("started\nb-lyon\n", launcher.type("\n").assertExit(0).out());
      part.assertExit(0);
    } finally {
      sites.grid().server().restart();
    }
  }

  @Test
  void aJobFindsItsLanAlthoughTheRendezvousRestartsAsItStarts() throws Exception {
    WeftProcess launcher = run(alice("n1.lyon"), "--job blip --hosts 3", "echo ${UCX_TLS-one LAN}");
    WeftProcess held = run(alice("n2.lyon"), "--job blip --serve");
    held.awaitErr("joined job");
    held.signal("STOP");
    WeftProcess last = run(alice("n3.lyon"), "--job blip --serve");
    last.awaitErr("joined job");

    sites.grid().server().kill();
    held.signal("CONT");
    sites.grid().server().restart();

    assertEquals("one LAN\n", launcher.assertExit(0).out());
    held.assertExit(0);
    last.assertExit(0);
  }

  @Test
  void aTimeOutSaysWhichHostsCame() throws Exception {
    WeftProcess launcher = run(alice("n1.lyon"), "--job few --hosts 3 --name a --wait 5m", "true");
    launcher.awaitErr("waits for 3 hosts");
    WeftProcess part = run(alice("n1.oslo"), "--job few --serve --name b --wait 2s");
    WeftProcess lonely = run(alice("n1.oslo"), "--job none --serve --wait 1s");
    WeftProcess alone = run(alice("n1.lyon"), "--job one --hosts 2 --name c --wait 1s -- mpirn");

    String came = "only 2 of the 3 hosts of job few came within 2 s: a.lyon (n1), b.oslo (n1)";
    assertHas(launcher.assertExit(1).err(), came);
    assertHas(part.assertExit(1).err(), came);
    assertHas(lonely.assertExit(1).err(), "no launcher of job none came within 1 s");
    assertHas(alone.assertExit(1).err(), "only 1 of the 2 hosts of job one");
    assertHas(alone.err(), "cannot find the program mpirn");
  }

  @ParameterizedTest
  @CsvSource({"0, KILL", "1, KILL", "1, STOP"})
  void theLossOfAPartEndsAllAndLeavesNoProcess(int victim, String signal) throws Exception {
    boolean silent = signal.equals("STOP");
    String job = "--job " + signal + victim;
    String settings = "<site><settings><resume patience='5s'/></settings></site>";
    String siteFile = silent ? " --site-file " + alice("n1.lyon").write("site.xml", settings) : "";
    List<WeftProcess> parts =
        List.of(
            run(alice("n1.lyon"), job + " --hosts 3" + siteFile, START_DAEMONS + "exec sleep 300"),
            run(alice("n1.oslo"), job + " --serve"),
            run(alice("n2.lyon"), job + " --serve"));
    String folder = parts.getFirst().awaitOut("folder (.*)\n").group(1);

    parts.get(victim).signal(signal);
    long start = System.nanoTime();
    for (WeftProcess part : parts) {
      if (!part.equals(parts.get(victim))) {
        assertHas(part.assertExit(1).err(), "left job");
      }
    }
    Duration taken = Duration.ofNanos(System.nanoTime() - start);
    System.out.println("the others ended " + taken + " after SIG" + signal + " to part " + victim);
    if (silent) {
      parts.get(victim).signal("CONT");
      parts.get(victim).assertExit(1);
    } else {
      // The limit is 10 s on an idle machine. Waiting for the reconnection timeout would take 60 s.
      assertTrue(taken.toSeconds() < 30, taken::toString);
    }
    for (String host : List.of("n1.lyon", "n1.oslo", "n2.lyon")) {
      await(alice(host), "test ! -e " + folder);
    }
    assertEquals(List.of(), survivors(parts.getFirst(), 4));
  }

  /** The other part would otherwise wait for the whole reconnection timeout. */
  @Test
  void theDeathOfAPartBehindAProxyIsReported() throws Exception {
    LabSite site = sites.lab().site("cern", SiteKind.HTTP_ONLY);
    LabUser hidden = site.host("p").addUser("alice", alice("n1.lyon").uid());
    hidden.write(".config/weft/ticket", sites.grid().ticketOf("alice", "cern"));
    Path rules =
        hidden.write("proxy.xml", "<site><settings>" + site.settings() + "</settings></site>");
    List<WeftProcess> victims =
        List.of(
            run(hidden, "--site-file " + rules + " --job p1 --serve --name p"),
            run(hidden, "--site-file " + rules + " --job p2 --hosts 2 -- cat"));
    List<WeftProcess> others =
        List.of(
            run(alice("n1.lyon"), "--job p1 --hosts 2 -- cat"),
            run(alice("n1.lyon"), "--job p2 --serve"));
    for (int i = 0; i < victims.size(); i++) {
      victims.get(i).awaitErr("joined job");
      others.get(i).awaitErr("joined job");

      victims.get(i).signal("KILL");
      long start = System.nanoTime();

      assertHas(others.get(i).assertExit(1).err(), "another process");
      System.out.println("reported after " + Duration.ofNanos(System.nanoTime() - start));
    }
    await(alice("n1.lyon"), "! weft nodes | grep -F .cern");
  }

  @Test
  void underSrunTheFirstTaskLaunchesAndTheOthersAddTheirNumber() throws Exception {
    String task =
        "env SLURM_STEP_ID=0 SLURM_NTASKS=2 SLURM_PROCID=%s weft run --job s --hosts 2 --slots 1"
            + " --name w -- bash hosts.sh";
    alice("n1.lyon").write("hosts.sh", "cat $WEFT_HOSTFILE");
    WeftProcess launcher = start(alice("n1.lyon"), task.formatted(0).split(" ", -1));
    WeftProcess serving = start(alice("n2.lyon"), task.formatted(1).split(" ", -1));

    assertEquals("w-lyon slots=1\nw-1-lyon slots=1\n", launcher.assertExit(0).out());
    serving.assertExit(0);
  }

  @Test
  void aLauncherWithANarrowerTicketRunsNoCommands() throws Exception {
    LabUser user = alice("n1.lyon");
    user.write("narrow", sites.shell(user, "weft derive --names 'task-*'"));
    WeftProcess serving = run(alice("n2.lyon"), "--job narrow --serve --name wide");
    WeftProcess launcher =
        run(user, "--ticket narrow --job narrow --hosts 2", "weft exec wide-lyon echo ran");

    assertEquals("", launcher.endInput().assertExit(255).out());
    assertHas(launcher.err(), "its ticket is a narrower derived one");
    serving.assertExit(255);
  }

  @Test
  void programsOfAJobWithNoLauncherConnectDirectlyOnOneLan() throws Exception {
    WeftProcess server =
        run(
            alice("n1.lyon"),
            "--job loose --name server",
            "socat -d -d -u TCP-LISTEN:7000 - | wc -c");
    server.awaitErr("listening");
    PacketCounter loopback = TwoSites.countLoopback(sites.host("n2.lyon"));

    run(alice("n2.lyon"), "--job loose", "head -c 4000000 /dev/zero >/dev/tcp/server-lyon/7000")
        .assertExit(0);

    assertEquals("4000000\n", server.assertExit(0).out());
    assertTrue(loopback.bytes() < 100_000, "the bytes went through the agent");
  }

  /** Returns those of the printed processes that still run. */
  private static List<String> survivors(WeftProcess launcher, int printed) {
    List<String> pids =
        launcher.out().lines().filter(l -> l.startsWith("pid ")).map(l -> l.substring(4)).toList();
    assertEquals(printed, pids.size(), launcher::toString);
    return pids.stream().filter(pid -> Files.exists(Path.of("/proc", pid, "exe"))).toList();
  }
}
