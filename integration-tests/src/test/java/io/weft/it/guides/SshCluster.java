package io.weft.it.guides;

import io.weft.it.WeftProcess;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.LabSite;
import io.weft.lab.LabUser;
import io.weft.lab.SiteKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A plain user with an unpacked archive on a laptop, and an account on a cluster that has no Weft.
 * The cluster is behind a jump host. Its two login nodes and its compute node share a home folder
 * with a space in its name, and the shell is a tcsh that prints a greeting. Node names do not
 * resolve.
 */
final class SshCluster {
  static final String HOST = "login.example.org";

  private static final int UID = 1500;

  /** The runtime has only the modules that these commands use, so that it is quick to copy. */
  private static final String UNPACK =
      """
      set -euo pipefail
      root=$1
      for library in tools build dist; do source "$root/scripts/lib/$library.sh"; done
      need_jdk
      store=$2
      find_maven_output --any-age
      lay_out "$2/weft" "${jars[@]}"
      "$jdk/bin/jlink" -J-XX:TieredStopAtLevel=1 --output "$2/weft/runtime" \\
        --add-modules java.logging,java.management,java.xml,jdk.httpserver,jdk.net,jdk.unsupported
      "$2/weft/runtime/bin/java" -Xshare:dump >/dev/null
      ln -s java "$2/weft/runtime/bin/javac" # The scripts look for it.
      chmod -R a+rX "$2"
      """;

  /** Stands in for the scheduler: it keeps the job for {@link #runQueuedJob}. */
  private static final String SBATCH =
      """
      #!/bin/sh
      test "$1" = --wrap && printf '%s\\n' "$2" >"$HOME/queued"
      """;

  final LabUser laptop;
  final LabUser login1;
  final LabUser login2;
  final LabUser node;

  private final LabProcess jumpServer;
  private final Path archive;
  private final Path tools;

  SshCluster(Lab lab) throws Exception {
    LabSite site = lab.site("cluster", SiteKind.SSH_ONLY);
    jumpServer = site.server();
    site.gateway().addUser("alice", UID);
    Path shared = site.gateway().temporaryFolder();
    login1 = account(site.host("login1"), shared);
    login2 = account(site.host("login2"), shared);
    node = account(site.host("node1"), shared);
    node.host().addDecoyInterfaces();
    login1.write(".cshrc", "echo -n Welcome to the cluster\n");
    login1.host().startSshd(22);
    login2.host().startSshd(22);
    tools = Files.createDirectory(shared.resolve("tools"));
    Files.setPosixFilePermissions(
        Files.writeString(tools.resolve("sbatch"), SBATCH),
        PosixFilePermissions.fromString("rwxr-xr-x"));

    laptop = lab.site("home", SiteKind.NAT).host("laptop").addUser("alice", UID);
    for (String file : List.of(".ssh/id_ed25519", ".ssh/known_hosts")) {
      laptop.write(file, Files.readString(laptop.host().home().resolve(file)));
    }
    leadNameTo(login1);
    archive = Files.createDirectory(laptop.host().temporaryFolder().resolve("unpacked"));
    String checkout = Path.of("..").toRealPath().toString();
    Map<String, String> jdk = Map.of("WEFT_JAVA_HOME", System.getProperty("java.home"));
    try (WeftProcess unpack =
        new WeftProcess(
            WeftProcess.program(
                jdk, List.of("bash", "-c", UNPACK, "bash", checkout, archive.toString())))) {
      unpack.assertExit(0);
    }
  }

  private static LabUser account(LabHost host, Path shared) throws IOException {
    return host.addUser("alice", UID, shared.resolve("alice smith"), "/usr/bin/tcsh");
  }

  /** The keep-alive is so rare that it cannot be what finds a dead login. */
  void leadNameTo(LabUser login) throws IOException {
    laptop.write(
        ".ssh/config",
        """
        ServerAliveInterval 3600
        Host %s
        HostName %s
        ProxyJump %s
        """
            .formatted(HOST, login.host().address(), login.host().site().gateway().address()));
  }

  long logins() {
    return jumpServer.log().lines().filter(line -> line.contains("Accepted")).count();
  }

  /** Describes a program with a bare environment. Only the laptop has Weft on its {@code PATH}. */
  ProcessBuilder command(LabUser user, String... words) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(List.of(words)));
    builder.environment().clear();
    Path extra = user.equals(laptop) ? archive.resolve("weft/bin") : tools;
    builder.environment().put("PATH", extra + ":/usr/bin:/bin");
    builder.environment().put("WEFT_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
    return user.command(builder);
  }

  WeftProcess start(LabUser user, String script) throws IOException {
    return new WeftProcess(command(user, "bash", "-ec", script)).endInput();
  }

  WeftProcess run(int status, LabUser user, String script) throws Exception {
    return start(user, script).assertExit(status);
  }

  WeftProcess runQueuedJob() throws IOException {
    return start(node, "exec sh queued");
  }

  /** Returns the user's processes on that host, whoever their parent is. */
  static List<ProcessHandle> processes(LabUser user) throws IOException {
    String network = user.host().shell("readlink /proc/self/ns/net").strip();
    return ProcessHandle.allProcesses().filter(process -> runsIn(process, network)).toList();
  }

  private static boolean runsIn(ProcessHandle process, String network) {
    try {
      Path own = Path.of("/proc/" + process.pid());
      return Files.readSymbolicLink(own.resolve("ns/net")).toString().equals(network)
          && Files.readString(own.resolve("status")).contains("\nUid:\t" + UID + "\t");
    } catch (IOException ended) {
      return false;
    }
  }

  static List<ProcessHandle> servers(LabUser user) throws IOException {
    return processes(user).stream()
        .filter(process -> process.info().command().orElse("").endsWith("/java"))
        .toList();
  }
}
