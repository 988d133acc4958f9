package io.weft.component.ssh;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Builds ssh's command lines. ssh obeys the first {@code -o} for a keyword, and then its files. */
record SshCommand(String host, List<String> options) {
  static final String PROGRAM = "ssh";

  static boolean isHost(String text) {
    return text.matches("(?!-)[^\\s\\p{Cntrl}]{1,255}");
  }

  /** Has ssh print the configuration that it would use, a keyword and a value a line. */
  List<String> printConfiguration() {
    return line(List.of("-G"), List.of());
  }

  /** Logs in as a master that runs no command, has no forward, and stays in the foreground. */
  List<String> master(Path control, Map<String, String> configuration) {
    List<String> forced =
        new ArrayList<>(List.of("-N", "-oControlMaster=yes", "-oControlPersist=no"));
    forced.add("-oClearAllForwardings=yes");
    forced.add("-oLogLevel=INFO"); // The level at which it tells why a connection failed.
    if (configuration.containsKey("forkafterauthentication")) { // Older clients lack the keyword.
      forced.add("-oForkAfterAuthentication=no");
    }

    List<String> defaults = new ArrayList<>(List.of("-oNumberOfPasswordPrompts=1"));
    if ("0".equals(configuration.get("serveraliveinterval"))) {
      defaults.add("-oServerAliveInterval=10"); // With ssh's 3 repeats, silence is fatal in 40 s.
    }
    // Behind another hop this limit would include the time to type that hop's password.
    if ("none".equals(configuration.get("connecttimeout"))
        && !configuration.containsKey("proxyjump")
        && !configuration.containsKey("proxycommand")) {
      defaults.add("-oConnectTimeout=15");
    }
    defaults.addAll(List.of("-S", control.toString())); // The last -S counts.
    return line(forced, defaults);
  }

  private List<String> line(List<String> before, List<String> after) {
    List<String> line = new ArrayList<>(List.of(PROGRAM));
    line.addAll(before);
    line.addAll(options);
    line.addAll(after);
    line.addAll(List.of("--", host));
    return line;
  }
}
