package io.weft.lab;

import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One emulated machine. It shares the real machine's files and processes, but has its own network,
 * host name, {@code /dev/shm}, {@code /etc/hosts}, home and temporary folder.
 */
public final class LabHost {
  private static final Duration POLL = Duration.ofMillis(10);

  /** Variables that describe the real machine. */
  private static final Pattern OUTER_VARIABLES =
      Pattern.compile("(?i:(https?|all|no)_proxy)|WEFT_INTERFACES|SSH_AUTH_SOCK");

  private static final String BOOT =
      """
      hostname "$1"
      mount -n -t tmpfs tmpfs /dev/shm
      for file in hosts nsswitch.conf passwd shadow; do
        mount -n --bind "$2/etc/$file" "/etc/$file"
      done
      echo 0 >/proc/sys/net/ipv4/ip_forward
      [ ! -d /proc/sys/net/ipv6 ] || echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
      ip link set lo up
      """;

  final Namespaces namespaces;

  private final String name;
  private final Path folder;
  private final Path keys;
  private volatile @Nullable LabSite site;
  private volatile String address = "";

  LabHost(String name, Path folder, Path keys, Namespaces namespaces) {
    this.keys = keys;
    this.name = name;
    this.folder = folder;
    this.namespaces = namespaces;
  }

  void boot() throws IOException {
    Files.createDirectories(temporaryFolder());
    Accounts.write(Files.createDirectory(folder.resolve("etc")), home(), keys);
    forgetNames();
    shell(BOOT, name, folder.toString());
  }

  public String name() {
    return name;
  }

  /** Returns its address. For a gateway that is the one that other sites see. */
  public String address() {
    return address;
  }

  /** Returns the site that it is in now. The hub is in none. */
  public @Nullable LabSite site() {
    return site;
  }

  /** Returns root's home here, which holds the lab's SSH key and known hosts. */
  public Path home() {
    return folder.resolve("home");
  }

  public Path temporaryFolder() {
    return folder.resolve("tmp");
  }

  /**
   * Changes a command so that it runs here, and dies with the lab. It keeps its pid, so signals
   * reach it. This clears proxy variables and {@code WEFT_INTERFACES}: set those afterwards.
   */
  public ProcessBuilder command(ProcessBuilder builder) throws IOException {
    List<String> command =
        new ArrayList<>(
            namespaces.enter(
                (builder.directory() == null ? Path.of("") : builder.directory().toPath())
                    .toAbsolutePath()));
    for (String word : builder.command()) {
      command.add(word);
      if (word.endsWith("/bin/java")) {
        // The JVM ignores TMPDIR.
        command.add("-Djava.io.tmpdir=" + temporaryFolder());
      }
    }
    Map<String, String> variables = builder.environment();
    variables.keySet().removeIf(OUTER_VARIABLES.asMatchPredicate());
    variables.put("PATH", variables.getOrDefault("PATH", "") + ":" + Tools.PATH);
    variables.put("HOME", home().toString());
    variables.put("TMPDIR", temporaryFolder().toString());
    return builder.command(command);
  }

  /**
   * Adds a user with no privileges, who shares the host's temporary folder. The lab must be root's.
   */
  public LabUser addUser(String userName, int uid) throws IOException {
    return addUser(userName, uid, folder.resolve("home-" + userName), "/bin/bash");
  }

  /** Adds such a user with that login shell, and with a home that other hosts may share. */
  public LabUser addUser(String userName, int uid, Path userHome, String shell) throws IOException {
    Files.writeString(
        folder.resolve("etc/passwd"),
        "%s:x:%s:%s::%s:%s\n".formatted(userName, uid, Accounts.PLAIN_GROUP, userHome, shell),
        APPEND);
    Files.writeString(folder.resolve("etc/shadow"), userName + ":*:::::::\n", APPEND);
    shell(
        """
        cd "$1"
        chmod 711 . ..
        chmod 700 home
        chmod 1777 tmp
        chmod 644 etc/hosts etc/nsswitch.conf etc/passwd
        mkdir -p -m 700 "$2"
        chown "$3" "$2"
        """,
        folder.toString(),
        userHome.toString(),
        uid + ":" + Accounts.PLAIN_GROUP);
    return new LabUser(this, userName, uid, userHome);
  }

  /**
   * Adds the bridges that Docker and libvirt leave on a host. They have the same addresses on every
   * host, and lead nowhere.
   */
  public void addDecoyInterfaces() throws IOException {
    shell(
        """
        ip link add docker0 up type bridge
        ip addr add 172.17.0.1/16 dev docker0
        ip link add virbr0 up type bridge
        ip addr add 192.168.122.1/24 dev virbr0
        """);
  }

  /** Starts a program here. */
  public LabProcess start(String... command) throws IOException {
    return new LabProcess(command[0] + " on " + name, command(new ProcessBuilder(command)));
  }

  /** Runs a shell script here, checks that each command succeeds, and returns the output. */
  public String shell(String script, String... args) throws IOException {
    List<String> command = new ArrayList<>(List.of("sh", "-ec", script, "sh"));
    command.addAll(List.of(args));
    return start(command.toArray(String[]::new)).finish();
  }

  /**
   * Starts OpenSSH's server, which lets root of every host in. Its log is {@link LabProcess#log}.
   *
   * @param options lines for {@code sshd_config}, which win over the lab's
   */
  public LabProcess startSshd(int port, String... options) throws IOException {
    Accounts.makeKeys(this::shell, keys);
    return startServer(Servers.sshd(keys, port, List.of(options)));
  }

  LabProcess startServer(Servers.Server server) throws IOException {
    String program = server.program();
    if (!Tools.isRoot()) {
      throw new IOException("the network lab needs root for " + program + ", which changes users");
    }
    Path file =
        Files.writeString(Files.createTempFile(home(), "", ".conf"), server.configuration());
    ProcessBuilder shell =
        new ProcessBuilder("sh", "-ec", server.script(), "sh", program, "" + file);
    LabProcess process = new LabProcess(program + " on " + name, command(shell));
    if (!listensSoon(server.port(), process)) {
      throw process.failure("does not listen on port " + server.port());
    }
    return process;
  }

  /** Waits until something here listens on a TCP port, without connecting to it. */
  public void awaitListening(int port) throws IOException {
    if (!listensSoon(port, null)) {
      throw new IOException("nothing listens on port " + port + " of " + name);
    }
  }

  private boolean listensSoon(int port, @Nullable LabProcess server) throws IOException {
    Pattern listening = Pattern.compile(String.format(Locale.ROOT, ":%04X 0+:0000 0A ", port));
    long start = System.nanoTime();
    while (System.nanoTime() - start < LabProcess.TIMEOUT.toNanos()
        && (server == null || server.isAlive())) {
      for (String table : List.of("tcp", "tcp6")) {
        Path file = Path.of("/proc/" + namespaces.pid(), "net", table);
        if (Files.exists(file) && listening.matcher(Files.readString(file)).find()) {
          return true;
        }
      }
      try {
        Thread.sleep(POLL);
      } catch (InterruptedException e) {
        throw LabProcess.interrupted();
      }
    }
    return false;
  }

  /** Makes a name resolve here. There is no DNS. */
  public void addName(String hostName, String hostAddress) throws IOException {
    Files.writeString(folder.resolve("etc/hosts"), hostAddress + " " + hostName + "\n", APPEND);
  }

  /**
   * Moves the host to a site, which may be its own, and gives it a new address. Its programs keep
   * running, and their peers are not notified.
   */
  public void moveTo(LabSite destination) throws IOException {
    shell("ip link delete eth0");
    forgetNames();
    destination.plugIn(this);
  }

  /**
   * Starts to count the packets that it sends, to itself too, and that match, such as {@code tcp
   * dport 22}.
   */
  public PacketCounter countSent(String... nftMatches) throws IOException {
    return new PacketCounter(this::shell, "output", List.of(nftMatches), "accept");
  }

  /**
   * Caps the socket buffers of its new TCP connections, as on a host that nobody has tuned. The
   * window is that size, less what the kernel counts for its own use.
   */
  public void limitTcpWindow(int bytes) throws IOException {
    shell(
        "for way in r w; do echo 4096 131072 $1 >/proc/sys/net/ipv4/tcp_${way}mem; done",
        "" + bytes);
  }

  /** Returns its established TCP connections. */
  public List<Flow> flows() throws IOException {
    return Flow.parse(shell("ss -HOtnie state established"));
  }

  /** Breaks its TCP connections to an address. Both ends find out at once. */
  public void resetFlowsTo(String remote) throws IOException {
    if (shell("ss -HKtn state established dst \"[$1]\"", remote).isBlank()) {
      throw new IOException(
          name
              + " has no connection to "
              + remote
              + ", or the kernel lacks CONFIG_INET_DIAG_DESTROY");
    }
  }

  void setLocation(@Nullable LabSite newSite, String newAddress) {
    site = newSite;
    address = newAddress;
  }

  private void forgetNames() throws IOException {
    Files.writeString(folder.resolve("etc/hosts"), "127.0.0.1 localhost\n::1 localhost\n");
  }

  @Override
  public String toString() {
    return name;
  }
}
