package io.weft.it.channels;

import io.weft.it.WeftProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * OpenSSH's server on loopback, and a client configuration in which it is the host {@link #name}.
 * Neither reads anything from the user's {@code ~/.ssh}. Servers that share a folder share the
 * client's configuration and key.
 */
final class Sshd implements AutoCloseable {
  private static final String SYSTEM_PROGRAM = "/usr/sbin/sshd";
  private static final String PROGRAM = System.getProperty("weft.test.sshd", SYSTEM_PROGRAM);
  private static final String USER = System.getProperty("user.name");

  final String name;
  final int port = ReservedPorts.next();
  final Path key;
  final Path knownHosts;

  private final Path config;
  private final Path serverConfig;
  private final List<String> launcher = new ArrayList<>();
  private WeftProcess server;

  /** Prepares a server with these lines in its configuration. */
  Sshd(Path folder, String name, String... lines) throws Exception {
    this.name = name;
    key = newKey(folder.resolve("user key"));
    Path hostKey = newKey(folder.resolve(name + ".key"));
    knownHosts = folder.resolve(name + ".known");
    Files.writeString(
        knownHosts, "[127.0.0.1]:" + port + " " + Files.readString(Path.of(hostKey + ".pub")));
    config = folder.resolve("ssh_config");
    serverConfig =
        Files.writeString(
            folder.resolve(name + ".conf"),
            """
            %s
            ListenAddress 127.0.0.1:%d
            HostKey %s
            AuthorizedKeysFile "%s.pub"
            AllowUsers %s
            PidFile none
            StrictModes no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            KexAlgorithms ecdh-sha2-nistp256
            LogLevel DEBUG1
            """
                .formatted(String.join("\n", lines), port, hostKey, key, USER));
  }

  /** Has the server ask for this code through PAM. It takes root and {@code UsePAM yes}. */
  Sshd withCode(String code) throws IOException {
    Path pam = Files.createDirectory(config.resolveSibling("pam.d"));
    Files.writeString(
        pam.resolve("sshd"),
        """
        auth requisite pam_exec.so quiet expose_authtok /bin/grep -qzx %s
        auth required pam_permit.so
        account required pam_permit.so
        session required pam_permit.so
        """
            .formatted(code));
    String script = "mount --bind \"$0\" /etc/pam.d && exec \"$@\"";
    launcher.addAll(List.of("unshare", "--mount", "sh", "-c", script, pam.toString()));
    return this;
  }

  /** Describes the host to the client, with these lines first, and starts the server. */
  Sshd start(String... clientLines) throws Exception {
    Files.writeString(
        config,
        """
        Host %s
        %s
        HostName 127.0.0.1
        Port %d
        IdentityFile "%s"
        IdentitiesOnly yes
        IdentityAgent none
        UserKnownHostsFile %s
        GlobalKnownHostsFile /dev/null
        StrictHostKeyChecking yes
        """
            .formatted(name, String.join("\n", clientLines), port, key, knownHosts),
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
    return restart();
  }

  Sshd restart() throws Exception {
    if (USER.equals("root")) {
      Files.createDirectories(Path.of("/run/sshd")); // Its empty root folder before a login.
    }
    List<String> command = new ArrayList<>(launcher);
    // Only the system's server is built with PAM.
    String program = launcher.isEmpty() ? PROGRAM : SYSTEM_PROGRAM;
    command.addAll(List.of(program, "-D", "-e", "-f", serverConfig.toString()));
    server = new WeftProcess(WeftProcess.program(Map.of(), command));
    server.awaitErr("Server listening");
    return this;
  }

  /** Returns the part of a site file that leads through this server. */
  String settings() {
    return "<settings><ssh host='%s' options='-F \"%s\"' linger='5s'/></settings>"
        .formatted(name, config);
  }

  /** Starts the client as a user would. */
  WeftProcess ssh(String... options) throws IOException {
    List<String> command = new ArrayList<>(List.of("ssh", "-F", config.toString()));
    command.addAll(List.of(options));
    command.add(name);
    return new WeftProcess(WeftProcess.program(Map.of(), command));
  }

  /** Counts the clients that came, whatever became of them. */
  long visits() {
    return count("(?m)^Connection from ");
  }

  /** Waits until the server was asked for that many connections to a port of this host. */
  void awaitForwards(int count, String port) throws InterruptedException {
    server.awaitErr("(?s)\\A(?>.*?target 127.0.0.1 port %s\\b){%d}".formatted(port, count));
  }

  long count(String regex) {
    return Pattern.compile(regex).matcher(server.err()).results().count();
  }

  /** Returns the processes that serve its clients. */
  List<ProcessHandle> sessions() {
    return server.process().descendants().toList();
  }

  static void run(String... command) throws IOException, InterruptedException {
    try (WeftProcess process = new WeftProcess(new ProcessBuilder(command))) {
      process.assertExit(0);
    }
  }

  private static Path newKey(Path file) throws IOException, InterruptedException {
    if (!Files.exists(file)) {
      run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file.toString());
    }
    return file;
  }

  @Override
  public void close() {
    server.close();
  }
}
