package io.weft.it.job;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.lab.ProcessSignals;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code weft run -- PROGRAM} stands between a user and a program, and changes little. */
@NeedsRoot
@Tag("system")
class RunCommandTest extends OnTwoSites {
  /** Counts each signal, and prints the counts when its input has a line. */
  private static final String COUNT_SIGNALS =
      """
      import collections, os, signal, sys
      seen = collections.Counter()
      def note(number, frame):
          seen[signal.Signals(number).name] += 1
          os.write(1, b"got %d\\n" % number)
      for name in "HUP INT QUIT TERM USR1 USR2".split():
          signal.signal(signal.Signals["SIG" + name], note)
      print("terminal", os.isatty(0) and os.tcgetpgrp(0) == os.getpgrp(), os.getppid(), flush=True)
      print("read", sys.stdin.readline().strip(), sorted(seen.items()))
      """;

  @Test
  void theProgramGetsArgumentsVariablesAndDescriptorsByteForByte() throws Exception {
    LabUser user = alice("n1.lyon");
    // The launcher script has variables of these names, and gives Java another locale.
    String script =
        """
        show='printf "[%s]" "$@"; cat <&7; grep SigIgn /proc/$$/status | tail -c 5; ls /proc/$$/fd
              tr "\\0" "\\n" </proc/$$/environ | grep -av -e ^_= -e ^WEFT_RUN= | sort'
        try() {
          env --ignore-signal=HUP LC_ALL=C jdk=mine tools=$'caf\\xe9\\n' odd.name=1 LD_PRELOAD=libm.so.6 \\
            "$@" sh -c "$show" sh '' 'a b' $'\\xff\\xfe' $'--x=\\xe9' -- --help @file '"q"' 7<<<extra
        }
        try >plain
        try weft run -- >under
        grep -ac '^LD_PRELOAD=/.*/libweft-shim.so:libm.so.6$' under
        sed 's|^LD_PRELOAD=/.*:|LD_PRELOAD=|' under | diff -a plain - >&2
        """;
    assertEquals("1\n", sites.shell(user, script));
  }

  @Test
  void itExitsAsAShellWouldAndDeletesItsFolder() throws Exception {
    LabUser user = alice("n1.lyon");
    user.write("not-executable", "true");

    WeftProcess exits = run(user, "--name web", "hostname; echo $WEFT_RUN; exit 7");
    WeftProcess dies = run(user, "", "kill -SEGV $$");
    WeftProcess absent = run(user, "-- no-such-program");
    WeftProcess denied = run(user, "./not-executable");

    List<String> lines = exits.assertExit(7).out().lines().toList();
    assertEquals("web-lyon", lines.getFirst());
    assertEquals("", exits.err());
    sites.shell(user, "test ! -e " + lines.getLast());
    dies.assertExit(128 + 11);
    assertHas(absent.assertExit(127).err(), "no-such-program");
    assertHas(denied.assertExit(126).err(), "./not-executable");
  }

  @Test
  void eachSignalReachesTheProgramOnceAndTheTerminalIsItsOwn() throws Exception {
    LabUser user = alice("n1.lyon");
    user.write("count.py", COUNT_SIGNALS);
    WeftProcess terminal =
        start(user, "script", "-qec", "exec weft run -- python3 count.py", "/dev/null");
    long weft = Long.parseLong(terminal.awaitOut("terminal True (\\d+)\\s").group(1));

    ProcessSignals.send("HUP", weft);
    terminal.awaitOut("got 1\\s");
    terminal.type("\3").awaitOut("got 2\\s");
    terminal.type("\34").awaitOut("got 3\\s");
    for (Map.Entry<String, Integer> signal :
        Map.of("TERM", 15, "USR1", 10, "USR2", 12).entrySet()) {
      ProcessSignals.send(signal.getKey(), weft);
      terminal.awaitOut("got " + signal.getValue() + "\\s");
    }

    assertHas(
        terminal.type("typed\n").assertExit(0).out(),
        "read typed [('SIGHUP', 1), ('SIGINT', 1), ('SIGQUIT', 1), ('SIGTERM', 1), ('SIGUSR1', 1), ('SIGUSR2', 1)]");
    assertFalse(terminal.out().contains("thread dump"), terminal::toString);
  }

  @Test
  void ctrlZStopsTheProgramAndFgContinuesIt() throws Exception {
    LabUser user = alice("n1.lyon");
    user.write("count.py", COUNT_SIGNALS);
    user.write("job.sh", "set -m; weft run -- python3 count.py; echo stopped $?; fg");
    WeftProcess terminal = start(user, "script", "-qec", "bash job.sh", "/dev/null");
    terminal.awaitOut("terminal True");

    terminal.type("\32").awaitOut("stopped 148");

    assertHas(terminal.type("typed\n").assertExit(0).out(), "read typed []");
  }

  @Test
  void itRunsOnAnUnusualHostAndTheProgramKeepsTheUsersLimits() throws Exception {
    String script =
        """
        ulimit -S -n 300; ulimit -v 1500000
        export TMPDIR=/dev/shm WEFT_JAVA_OPTS='-Duser.language=ar -Duser.country=EG'
        ! touch file 2>/dev/null || exit 9
        weft run --job odd --hosts 1 --slots 2 --name h -- \\
          bash -c 'hostname; ulimit -S -n; ulimit -v; cat "$WEFT_HOSTFILE"; echo "${WEFT_RUN%/*}"'
        """;
    String mounts =
        """
        mount --rbind /tmp /tmp && mount -o remount,bind,ro /tmp && cd "$PWD" &&
          mount -o remount,bind,noexec /dev/shm && exec "$@"
        """;
    ProcessBuilder builder = sites.command(alice("n1.lyon"), "bash", "-ec", script);
    List<String> words = builder.command();
    int asUser = words.indexOf("--clear-groups") - 3;
    words.addAll(asUser, List.of("unshare", "--mount", "sh", "-c", mounts, "sh"));

    try (WeftProcess run = new WeftProcess(builder)) {
      assertEquals("h-lyon\n300\n1500000\nh-lyon slots=2\n/dev/shm\n", run.assertExit(0).out());
    }
  }

  @Test
  void aProgramBuiltWithAddressSanitizerRuns() throws Exception {
    LabUser user = alice("n1.lyon");
    user.write(
        "name.c",
        """
        #include <stdio.h>
        #include <unistd.h>
        int main(void) { char name[99]; return gethostname(name, sizeof name) || puts(name) < 0; }
        """);
    String script = "gcc -fsanitize=address -o name name.c; weft run --name asan -- ./name";
    assertEquals("asan-lyon\n", sites.shell(user, script));
  }

  @Test
  void aServerThatIsLeftInTheBackgroundGetsAWarning() throws Exception {
    LabUser user = alice("n1.lyon");
    WeftProcess run =
        run(
            user,
            "",
            """
            python3 -c 'import os, socket
            s = socket.create_server(("", 7099))
            if not os.fork(): os.closerange(0, 3); s.accept()'
            """);
    assertHas(run.assertExit(0).err(), "left a process that listens on port 7099");
    sites.shell(user, ": </dev/tcp/127.0.0.1/7099");
  }

  /** The end of a job kills the processes that have the variable. */
  @Test
  void anSshLoginIsNotMarkedAsAProcessOfTheRun() throws Exception {
    LabUser user = alice("n1.lyon");
    user.write("bin/ssh", "#!/bin/sh\necho \"[$WEFT_RUN]\" >>\"$HOME/ssh.log\"; exit 255");
    String script =
        """
        chmod +x bin/ssh
        PATH=$PWD/bin:$PATH WEFT_RUN=/dev/null weft ping --ssh gateway nobody >&2 || sort -u ssh.log
        """;
    assertEquals("[]\n", sites.shell(user, script));
  }

  @Test
  void itOutlivesItsProgramUntilTheStreamsAreDelivered() throws Exception {
    WeftProcess reader =
        run(
            alice("n1.oslo"),
            "--name reader",
            "exec 3<&0; socat -d -d -u TCP-LISTEN:7000 - | { read -r _ <&3; wc -c; }");
    reader.awaitErr("listening");
    PacketCounter crossing = sites.countBetweenSites();
    WeftProcess writer =
        run(
            alice("n1.lyon"),
            "",
            "head -c 2000000 /dev/zero >/dev/tcp/reader.oslo.weft/7000; echo written");
    writer.awaitOut("written");

    assertEquals("2000000\n", reader.type("\n").assertExit(0).out());
    writer.assertExit(0);
    assertTrue(crossing.packets() > 0);
  }

  @Test
  void afterASigkillTheFolderStaysForAsLongAsTheProgram() throws Exception {
    LabUser user = alice("n1.lyon");
    WeftProcess weft = run(user, "", "echo $WEFT_RUN $$; exec sleep 300");
    Matcher program = weft.awaitOut("(\\S+) (\\d+)\n");
    weft.signal("KILL");
    weft.process().waitFor();

    sites.shell(user, "test -e %s; kill %s".formatted(program.group(1), program.group(2)));
    await(user, "test ! -e " + program.group(1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          run                           | name a program
          run --serve                   | need --job
          run --job j --serve true      | takes no program
          run --job j --hosts 0 true    | from 1 to 1024, not 0
          mpirun ./ocean                | --hosts N -- mpirun ./ocean
          mpirun -n 2 sh ocean.sh       | weft run
          """)
  void wrongUsageIsNamedBeforeJoining(String args, String error) throws Exception {
    assertHas(WeftProcess.run(2, Map.of(), args.split(" ", -1)).err(), error);
  }
}
