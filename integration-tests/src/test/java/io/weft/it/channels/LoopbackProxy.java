package io.weft.it.channels;

import io.weft.it.WeftProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A real proxy that listens on loopback, and connects to nothing else. */
record LoopbackProxy(Kind kind, int port, WeftProcess process) implements AutoCloseable {
  static final String USER = "alice";
  static final String PASSWORD = "open-sesame";

  /** {@link #PASSWORD}, from {@code openssl passwd -5 -salt weft}. */
  private static final String HASH = "$5$weft$xf28e0Vt3ZuiqUa24qtapDGHmiK3NLusUaofhG8AF9A";

  enum Kind {
    DANTE("socks", "socks5h", "the SOCKS5 proxy"),
    TINYPROXY("http-proxy", "http", "the HTTP proxy");

    final String driver;
    final String scheme;
    final String title;

    Kind(String driver, String scheme, String title) {
      this.driver = driver;
      this.scheme = scheme;
      this.title = title;
    }
  }

  /** Starts one that takes anybody to any port. */
  static LoopbackProxy open(Kind kind, Path folder) throws IOException {
    return start(kind, folder, false, 0);
  }

  /** Starts one that wants the password, and connects to one port. Dante then needs root. */
  static LoopbackProxy strict(Kind kind, Path folder, int onlyPort) throws IOException {
    return start(kind, folder, true, onlyPort);
  }

  private static LoopbackProxy start(Kind kind, Path parent, boolean strict, int onlyPort)
      throws IOException {
    Path folder = Files.createTempDirectory(parent, kind.driver);
    int port = ReservedPorts.next();
    List<String> command =
        kind == Kind.DANTE
            ? dante(folder, port, strict, onlyPort)
            : tinyproxy(folder, port, strict, onlyPort);
    ProcessBuilder builder = WeftProcess.program(Map.of("TMPDIR", folder.toString()), command);
    WeftProcess process =
        new WeftProcess(builder.directory(folder.toFile()).redirectErrorStream(true));
    try {
      process.awaitOut("Dante/server.* running|Accepting connections");
      return new LoopbackProxy(kind, port, process);
    } catch (InterruptedException | AssertionError e) {
      process.close();
      throw new IOException(e);
    }
  }

  private static List<String> dante(Path folder, int port, boolean strict, int onlyPort)
      throws IOException {
    Files.writeString(
        folder.resolve("conf"),
        """
        logoutput: stderr
        internal: 127.0.0.1 port = %d
        external: 127.0.0.1
        clientmethod: none
        socksmethod: %s
        client pass { from: 127.0.0.0/8 to: 127.0.0.0/8 }
        socks pass {
          from: 127.0.0.0/8 to: 127.0.0.0/8 %s
          log: connect
        }
        """
            .formatted(port, strict ? "username" : "none", strict ? "port = " + onlyPort : ""));
    String run = "PATH=$PATH:/usr/sbin exec danted -f conf -p pid";
    if (!strict) {
      return List.of("sh", "-c", run);
    }
    // Dante knows only the system's users, so it gets a system of its own.
    Files.writeString(folder.resolve("passwd"), "root:x:0:0::/:\n" + USER + ":x:7:7::/:\n");
    Files.writeString(folder.resolve("shadow"), USER + ":" + HASH + ":::::::\n");
    String mounts = "mount --bind passwd /etc/passwd && mount --bind shadow /etc/shadow && ";
    return List.of("unshare", "--mount", "sh", "-c", mounts + run);
  }

  private static List<String> tinyproxy(Path folder, int port, boolean strict, int onlyPort)
      throws IOException {
    Files.writeString(folder.resolve("hosts"), "^127\\.0\\.0\\.1$\n^localhost$\n");
    Files.writeString(
        folder.resolve("conf"),
        """
        Listen 127.0.0.1
        Port %d
        MaxClients 500
        LogLevel Info
        Filter "hosts"
        FilterDefaultDeny Yes
        %s
        """
            .formatted(
                port,
                strict ? "BasicAuth " + USER + " " + PASSWORD + "\nConnectPort " + onlyPort : ""));
    return List.of("tinyproxy", "-d", "-c", "conf");
  }

  String address() {
    return "127.0.0.1:" + port;
  }

  /** Returns the part of a site file that names it, with more settings if any. */
  String settings(String more) {
    return "<settings><%s proxy='%s' %s/></settings>".formatted(kind.driver, address(), more);
  }

  /** Waits until its log shows that it was asked for a tunnel to that port. */
  void awaitTunnelTo(int targetPort) throws InterruptedException {
    process.awaitOut("(tcp/connect \\[.*\\.|CONNECT \\S+:)" + targetPort + "\\b");
  }

  @Override
  public void close() {
    process.close();
  }
}
