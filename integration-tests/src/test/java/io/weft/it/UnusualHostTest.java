package io.weft.it;

import static io.weft.it.Outputs.assertHas;
import static io.weft.it.Outputs.assertLacks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Grid;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.sites.SmallJvm;
import io.weft.support.link.SocketLink;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import mpi.MPI;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Weft under process limits, odd locales, odd mounts and passing shortages. */
@Tag("system")
class UnusualHostTest {
  /** The launcher script, on the jars of this test. */
  private static final String WEFT =
      """
      set -euo pipefail
      source "$CHECKOUT/scripts/lib/tools.sh"
      source "$CHECKOUT/scripts/lib/jvm.sh"
      jdk=$JDK class_path=$JARS aot_cache= WEFT_JAVA_OPTS="-XX:TieredStopAtLevel=1 ${WEFT_JAVA_OPTS-}"
      use_utf8_names
      exec_weft "$@"
      """;

  /** Runs a command that stays up, and waits until it is ready. Its messages go to NAME.log. */
  private static final String START =
      """
      start() {
        local log=$1.log
        shift
        : >"$log"
        "$@" 2>"$log" &
        until grep -q 'is ready' "$log"; do kill -0 $! || { cat "$log" >&2; exit 1; }; sleep 0.1; done
      }
      """;

  private Path folder;

  /** A test makes /tmp read-only. */
  static final class OutsideTmp implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext extension)
        throws IOException {
      return Files.createTempDirectory(Path.of("/var/tmp"), "weft-host");
    }
  }

  @BeforeEach
  void install(@TempDir(factory = OutsideTmp.class) Path folder) throws IOException {
    this.folder = folder;
    Path weft = Files.createDirectory(folder.resolve("bin")).resolve("weft");
    assertTrue(
        Files.writeString(weft, "#!" + BsdTools.BASH + "\n" + WEFT).toFile().setExecutable(true));
  }

  /** Runs a script, whose arguments are the command of {@link EveryStack}. */
  private WeftProcess run(int status, List<String> prefix, String script, String... jvmOptions)
      throws Exception {
    List<String> program = SmallJvm.command(EveryStack.class.getName());
    program.addAll(1, List.of(jvmOptions));
    List<String> command = new ArrayList<>(prefix);
    command.addAll(List.of("bash", "-euc", START + script, "bash"));
    command.addAll(program);
    Map<String, String> variables =
        Map.of(
            "CHECKOUT", BuiltModule.CHECKOUT.toString(),
            "JDK", System.getProperty("java.home"),
            "JARS", System.getProperty("java.class.path"),
            "PATH", folder.resolve("bin") + ":" + System.getenv("PATH"),
            "HOME", folder.toString());
    try (WeftProcess process =
        new WeftProcess(WeftProcess.program(variables, command).directory(folder.toFile()))) {
      return process.endInput().assertExit(status);
    }
  }

  private WeftProcess run(int status, String script, String... jvmOptions) throws Exception {
    return run(status, List.of(), script, jvmOptions);
  }

  /** Runs it with mounts of its own. Its processes end with it. */
  private WeftProcess runWithOwnMounts(int status, String script) throws Exception {
    return run(
        status,
        List.of("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"),
        script);
  }

  /** Returns the line that gives a script the ticket of that grid. */
  private String useTicket(Grid grid) throws IOException {
    return "export WEFT_TICKET=" + WeftProcess.ticketFile(folder, grid.ticket(Grid.SITE)) + "\n";
  }

  @ParameterizedTest
  @ValueSource(strings = {"ar EG", "tr TR", "th TH TH"})
  void aProgramsLocaleChangesNothing(String locale) throws Exception {
    String[] parts = (locale + " ").split(" ", -1);
    run(
        0,
        "\"$@\"",
        "-Duser.language=" + parts[0],
        "-Duser.country=" + parts[1],
        "-Duser.variant=" + parts[2]);
  }

  /** Writes to a peer that has closed or reset its socket, and prints what a read then gives. */
  static final class LateWriter {
    private LateWriter() {}

    public static void main(String[] args) throws IOException {
      for (int linger : List.of(-1, 0)) {
        try (ServerSocketChannel server =
                ServerSocketChannel.open()
                    .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            SocketLink link = new SocketLink(SocketChannel.open(server.getLocalAddress()))) {
          server.accept().setOption(StandardSocketOptions.SO_LINGER, linger).close();
          try {
            while (true) {
              link.write(ByteBuffer.allocate(1));
            }
          } catch (IOException e) {
            System.err.println(e.getMessage());
          }
          System.out.println(link.read(ByteBuffer.allocate(1)));
        } catch (SocketException e) {
          System.out.println("broken");
        }
      }
    }
  }

  @Test
  void translatedErrorsStillTellACloseFromAReset() throws Exception {
    String script =
        """
        localedef -i de_DE -f UTF-8 ./de_DE.UTF-8
        LOCPATH=$PWD LC_ALL=de_DE.UTF-8 LANGUAGE= "${@:1:$#-1}" \\
        """;

    WeftProcess writer = run(0, script + "'" + LateWriter.class.getName() + "'");

    assertHas(writer.err(), "unterbrochen");
    assertEquals("-1\nbroken\n", writer.out());
  }

  @Test
  void aLocaleThatIsNotInstalledStillOpensNamesWithAccents() throws Exception {
    String script =
        """
        unset LC_ALL
        name=$(printf 'r\\303\\250gles.xml')
        echo '<site/>' >"$name"
        LANG=C.UTF-8 LC_TIME=xx_XX.UTF-8 weft check "$name"
        """;

    assertHas(run(0, script).out(), "règles.xml: ok");
  }

  @Test
  void aPassingShortageOfDescriptorsLeavesNoTrace() throws Exception {
    String out = run(0, "ulimit -n 500; LC_ALL=C \"$@\" descriptors").out();

    assertHas(out, "unix is unavailable", "Too many open files", "all work");
    assertLacks(out, "outside the interfaces");
  }

  @Test
  void aPassingShortageOfMemoryLeavesNoTrace() throws Exception {
    assertHas(run(0, "\"$@\" memory", "-Xmx32m").out(), "renewed", "expired", "all work");
  }

  /** Root has no limit of threads, so the node runs as a user who has no other process. */
  @Test
  @NeedsRoot
  @ReleaseCheck
  void aPassingShortageOfThreadsTurnsCallersAwayAndLeavesNoTrace() throws Exception {
    String script =
        """
        uid=$((61000 + RANDOM % 4000)) reading=+dac_read_search
        stranger=(setpriv --reuid $uid --regid $uid --clear-groups --inh-caps $reading --ambient-caps $reading)
        start node "${stranger[@]}" weft node --name far --exec
        node=$!
        weft exec far true
        "${stranger[@]}" prlimit --pid $node --nproc=1:
        timeout 20 weft exec far true || echo refused
        "${stranger[@]}" prlimit --pid $node --nproc=1000:
        weft exec far echo recovered
        """;
    try (Grid grid = Weft.localGrid()) {
      String out = runWithOwnMounts(0, useTicket(grid) + script).out();

      assertHas(out, "refused\nrecovered\n");
    }
  }

  /** Prints the folders that a node would use. */
  static final class Folders {
    private Folders() {}

    public static void main(String[] args) throws IOException {
      NodeConfig config = new NodeBuilder(Map.of()).config();
      System.out.println(config.configFolder() + " " + config.stateFolder());
    }
  }

  @Test
  void aUserWithNoHomeKeepsNothingInTheWorkingFolder() throws Exception {
    String script = "\"${@:1:$#-1}\" '" + Folders.class.getName() + "'";

    assertEquals(
        "/nonexistent/.config/weft /nonexistent/.local/state/weft\n",
        run(0, script, "-Duser.home=?").out());
  }

  @Test
  void aLimitThatAllowsNoFileIsNamed() throws Exception {
    String out = run(0, "(ulimit -f 0; weft components) 2>&1 | cat").out();

    assertHas(out, "ulimit -f allows 0");
  }

  /** A rank of MPI. */
  static final class Rank {
    private Rank() {}

    public static void main(String[] args) throws Exception {
      MPI.Init(args);
      MPI.COMM_WORLD.barrier();
      System.out.println("rank " + MPI.COMM_WORLD.getRank() + " of " + MPI.COMM_WORLD.getSize());
      MPI.Finalize();
    }
  }

  private static final String MPIRUN =
      "weft mpirun -n 2 -XX:TieredStopAtLevel=1 -cp \"$JARS\" '" + Rank.class.getName() + "'";

  @Test
  void aLocalJobFitsProcessLimitsAndTheOperatorGuidesPolicy() throws Exception {
    String guide = Files.readString(BuiltModule.CHECKOUT.resolve("docs/guides/operator.md"));
    Matcher policy = Pattern.compile("(?s)draft.xml <<'END'\n(.*?)END").matcher(guide);
    assertTrue(policy.find());
    Files.writeString(folder.resolve("policy.xml"), policy.group(1));

    String limits = "ulimit -v 1048576 -d 400000 -n 400 -s 256 -f 8000";
    assertHas(run(0, limits + "; WEFT_POLICY=policy.xml " + MPIRUN).out(), "rank 1 of 2");
  }

  @Test
  void aPolicyThatStopsALocalJobIsNamed() throws Exception {
    Files.writeString(folder.resolve("policy.xml"), "<site><limit peer='*.lyon'/></site>");

    assertHas(run(1, "WEFT_POLICY=policy.xml " + MPIRUN).err(), "site policy");
  }

  @Test
  @NeedsRoot
  void tmpdirReplacesAReadOnlyTmp() throws Exception {
    String script =
        """
        mount --rbind /tmp /tmp && mount -o remount,bind,ro,noexec /tmp
        mkdir 'my scratch'
        TMPDIR=$PWD/'my scratch' "$@"
        rmdir 'my scratch'
        """;

    assertHas(runWithOwnMounts(0, script).out(), "all work");
  }

  @Test
  @NeedsRoot
  void aFullTemporaryFolderIsNamed() throws Exception {
    String script =
        """
        mkdir small && mount -t tmpfs -o size=4k tmpfs small && echo >small/file
        LC_ALL=C TMPDIR=$PWD/small weft components
        """;

    assertHas(runWithOwnMounts(2, script).err(), "/small", "No space left on device", "TMPDIR");
  }

  @Test
  @NeedsRoot
  void withNoDevShmAndNoProcTheDemoForwardsAndExecWork() throws Exception {
    String script =
        """
        mkdir dev && mount -t tmpfs tmpfs dev
        for name in null random urandom zero; do touch dev/$name && mount --bind /dev/$name dev/$name; done
        mount --rbind dev /dev && mount -t tmpfs -o ro tmpfs /proc
        echo small >file && weft demo file
        start node weft node --name far --exec
        weft exec far 'echo ran $((6 * 7)); exit 3' || echo "status $?"
        start forward weft forward 0 far:weft.ping >port
        exec 3<>"/dev/tcp/127.0.0.1/$(<port)"
        echo echoed >&3 && head -n 1 <&3
        """;
    try (Grid grid = Weft.localGrid()) {
      WeftProcess host = runWithOwnMounts(0, useTicket(grid) + script);

      assertHas(host.err(), "arrived intact over shm");
      assertHas(host.out(), "ran 42\nstatus 3\nechoed\n");
    }
  }

  @Test
  void theRendezvousUnitHidesDevShm() throws IOException {
    Path unit = BuiltModule.CHECKOUT.resolve("bundles/dist/share/systemd/weft-rendezvous.service");

    assertHas(Files.readString(unit), "\nInaccessiblePaths=-/dev/shm ");
  }

  @Test
  @NeedsRoot
  void receiveStoresWhatCpCouldOnAMountThatLacksMostCalls() throws Exception {
    String script =
        """
        mkdir -p tree/inner inbox
        echo text >tree/inner/file && ln tree/inner/file tree/again
        echo start >tree/sparse && truncate -s 3M tree/sparse
        calls=utimensat,fsync,fdatasync,ftruncate,fchmod,?chmod,fchmodat,?rename,renameat,renameat2,?link,linkat,?symlink,symlinkat
        start receive strace -f --seccomp-bpf -o /dev/null -e trace=$calls -e inject=$calls:error=EOPNOTSUPP \\
          weft receive --name store inbox
        weft send tree store
        diff -r tree inbox/tree
        mkdir second && ln -s z second/a && echo last >second/z
        weft send second store || echo "status $?"
        cat inbox/second/z
        find inbox -name '.weft-*'
        """;
    try (Grid grid = Weft.localGrid()) {
      WeftProcess sender = runWithOwnMounts(0, useTicket(grid) + script);

      assertHas(sender.err(), "could not set modification times", "cannot rename", "cannot sync");
      assertHas(sender.err(), "cannot store \"second/a\"", "the rest is stored");
      assertHas(sender.out(), "status 1\nlast\n");
      assertLacks(sender.out(), ".weft-");
    }
  }
}
