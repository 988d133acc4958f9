package io.weft.internal.ssh;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Builds ssh's command lines. ssh obeys the first {@code -o} for a keyword, and then its files.
 *
 * @param linger how long a login stays open after its last user has ended
 */
public record SshCommand(String host, List<String> options, Duration linger) {
  public static final String PROGRAM = "ssh";
  public static final Duration DEFAULT_LINGER = Duration.ofSeconds(30);

  public static boolean isHost(String text) {
    return text.matches("(?!-)[^\\s\\p{Cntrl}]{1,255}");
  }

  /** Has ssh print the configuration that it would use, a keyword and a value a line. */
  List<String> printConfiguration() {
    return line(List.of("-G"), List.of());
  }

  /**
   * Logs in as a master that runs no command and has no forward. After the login it moves to a
   * session of its own, and the process that was started exits with 0.
   */
  List<String> master(Path control, SshConfiguration configuration) {
    // Without -v, ControlPersist discards the errors of the master and of a jump host. OpenSSH 9.5
    // and later also need it to tell that a server dropped the connection.
    List<String> forced = new ArrayList<>(List.of("-N", "-v", "-oControlMaster=yes"));
    forced.add("-oControlPersist=" + linger.toSeconds());
    forced.add("-oClearAllForwardings=yes");

    List<String> defaults = new ArrayList<>(List.of("-oNumberOfPasswordPrompts=1"));
    if (configuration.is("serveraliveinterval", "0")) {
      defaults.add("-oServerAliveInterval=10"); // With ssh's 3 repeats, silence is fatal in 40 s.
    }
    // Behind another hop this limit would include the time to type that hop's password.
    if (configuration.is("connecttimeout", "none") && !configuration.hasProxy()) {
      defaults.add("-oConnectTimeout=15");
    }
    defaults.addAll(List.of("-S", control.toString())); // The last -S counts.
    return line(forced, defaults);
  }

  /** Runs a command through a master. If that has gone, ssh fails and makes no login of its own. */
  List<String> session(Path control, SshConfiguration configuration, String command) {
    List<String> forced = new ArrayList<>(List.of("-oControlMaster=no", "-oBatchMode=yes"));
    forced.addAll(List.of("-oClearAllForwardings=yes", "-oLogLevel=ERROR"));
    for (String option :
        List.of(
            "remotecommand=none",
            "sessiontype=default",
            "stdinnull=no",
            "forkafterauthentication=no")) {
      // Older clients lack some of these keywords.
      if (configuration.find(option.substring(0, option.indexOf('='))).isPresent()) {
        forced.add("-o" + option);
      }
    }
    String path = control.toString().replace("%", "%%");
    List<String> line = line(forced, List.of("-T", "-a", "-x", "-oProxyCommand=false", "-S", path));
    line.add(command);
    return line;
  }

  private List<String> line(List<String> before, List<String> after) {
    List<String> line = new ArrayList<>(List.of(PROGRAM));
    line.addAll(before);
    line.addAll(options);
    line.addAll(after);
    line.addAll(List.of("--", host));
    return line;
  }

  /**
   * Describes a process that does not get the ticket, for which SendEnv and helpers have no use.
   */
  static ProcessBuilder process(List<String> line) {
    ProcessBuilder builder = new ProcessBuilder(line);
    builder.environment().remove("WEFT_TICKET");
    // The end of a job kills the processes with this variable, and others may share the login.
    builder.environment().remove("WEFT_RUN");
    return builder;
  }
}
