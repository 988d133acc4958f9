package io.weft.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Starts Dante, tinyproxy and OpenSSH. Each logs to its standard error. */
final class Servers {
  static final int SOCKS_PORT = 1080;
  static final int HTTP_PORT = 3128;
  static final int SSH_PORT = 22;

  private Servers() {}

  static LabProcess dante(LabHost gateway, String inside) throws IOException {
    String configuration =
        """
        logoutput: stderr
        internal: %s port = %s
        external: %s
        socksmethod: username
        user.privileged: root
        user.unprivileged: nobody
        client pass { from: 0.0.0.0/0 to: 0.0.0.0/0 }
        socks pass {
          from: 0.0.0.0/0 to: 0.0.0.0/0
          command: connect
          log: connect error
        }
        """
            .formatted(inside, SOCKS_PORT, gateway.address());
    // Its own folder for files that it must reach after it has dropped root.
    String script = "TMPDIR=/dev/shm exec \"$1\" -f \"$2\" -p \"$2.pid\"";
    return start(gateway, Tools.find("danted", "dante-server"), configuration, script, SOCKS_PORT);
  }

  static LabProcess tinyproxy(LabHost gateway, String inside) throws IOException {
    String configuration =
        """
        Listen %s
        Port %s
        MaxClients 1000
        Timeout 600
        ConnectPort 443
        BasicAuth %s %s
        LogLevel Connect
        """
            .formatted(inside, HTTP_PORT, Lab.PROXY_USER, Lab.PROXY_PASSWORD);
    String script = "exec \"$1\" -d -c \"$2\" >&2";
    return start(
        gateway, Tools.find("tinyproxy", "tinyproxy-bin"), configuration, script, HTTP_PORT);
  }

  static LabProcess sshd(LabHost host, int port, List<String> options) throws IOException {
    Path keys = host.lab.keys();
    Accounts.makeKeys(host, keys);
    String configuration =
        """
        %s
        Port %s
        HostKey "%s"
        AuthorizedKeysFile "%s.pub"
        PidFile none
        StrictModes no
        PasswordAuthentication no
        KbdInteractiveAuthentication no
        """
            .formatted(
                String.join("\n", options),
                port,
                keys.resolve(Accounts.HOST_KEY),
                keys.resolve(Accounts.KEY));
    String script =
        "mount -n -t tmpfs tmpfs /run; mkdir -m 755 /run/sshd; exec \"$1\" -D -e -f \"$2\"";
    return start(host, Tools.find("sshd", "openssh-server"), configuration, script, port);
  }

  /** Runs a script whose arguments are the program and its configuration file. */
  private static LabProcess start(
      LabHost host, String program, String configuration, String script, int port)
      throws IOException {
    if (!Tools.isRoot()) {
      throw new IOException("the network lab needs root for " + program + ", which changes users");
    }
    Path file = Files.writeString(Files.createTempFile(host.home(), "", ".conf"), configuration);
    ProcessBuilder command = new ProcessBuilder("sh", "-ec", script, "sh", program, "" + file);
    LabProcess server = new LabProcess(program + " on " + host, host.command(command));
    if (!host.listensSoon(port, server)) {
      throw server.failure("does not listen on port " + port);
    }
    return server;
  }
}
