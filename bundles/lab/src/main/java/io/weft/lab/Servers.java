package io.weft.lab;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The configurations of Dante, tinyproxy and OpenSSH. Each logs to its standard error. */
final class Servers {
  static final int SOCKS_PORT = 1080;
  static final int HTTP_PORT = 3128;
  static final int SSH_PORT = 22;

  /** How to start a server. The script's arguments are the program and its configuration file. */
  record Server(String program, String configuration, String script, int port) {}

  private Servers() {}

  static Server dante(String inside, String outside) throws IOException {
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
            .formatted(inside, SOCKS_PORT, outside);
    // Its own folder for files that it must reach after it has dropped root.
    String script = "TMPDIR=/dev/shm exec \"$1\" -f \"$2\" -p \"$2.pid\"";
    return new Server(Tools.find("danted", "dante-server"), configuration, script, SOCKS_PORT);
  }

  static Server tinyproxy(String inside) throws IOException {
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
            .formatted(inside, HTTP_PORT, Accounts.PROXY_USER, Accounts.PROXY_PASSWORD);
    String script = "exec \"$1\" -d -c \"$2\" >&2";
    return new Server(Tools.find("tinyproxy", "tinyproxy-bin"), configuration, script, HTTP_PORT);
  }

  static Server sshd(Path keys, int port, List<String> options) throws IOException {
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
    return new Server(Tools.find("sshd", "openssh-server"), configuration, script, port);
  }
}
