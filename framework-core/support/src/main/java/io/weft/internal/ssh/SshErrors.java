package io.weft.internal.ssh;

import io.weft.ConfigException;
import io.weft.LoginRefusedException;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Turns ssh's output into an error that names the hop, the cause and the fix. It has to match text,
 * since ssh exits with 255 for every failure. The error is a {@link ConfigException}, which is
 * final, unless a retry is known to be useful and harmless.
 */
final class SshErrors {
  private static final int LINES_QUOTED = 5;

  private static final Pattern HOST_KEY = Pattern.compile("Host key verification failed");
  private static final Pattern REFUSED =
      Pattern.compile("Permission denied( \\(|, please)|Too many authentication failures");
  private static final Pattern FORBIDDEN =
      Pattern.compile("open failed: administratively prohibited");
  private static final Pattern NOT_REACHED =
      Pattern.compile(
          "ssh: connect to host|Could not resolve hostname|open failed: connect failed"
              + "|during banner exchange");
  private static final Pattern BROKEN =
      Pattern.compile("Connection (reset|.*timed out)|Broken pipe|not responding");

  /** Before OpenSSH 9.5 the first of these is an error, and from then on only the second is. */
  private static final Pattern DROPPED =
      Pattern.compile("_exchange_identification|Connection (closed|reset) by (?!UNKNOWN)");

  /** The ssh of a jump host ended under the one that depends on it. */
  private static final Pattern JUMP_ENDED = Pattern.compile("Connection closed by UNKNOWN");

  private static final Pattern NOT_OPENED =
      Pattern.compile("channel \\d+: open failed: (?:connect failed: )?(.*)");

  private SshErrors() {}

  static ConfigException ofConfiguration(String host, List<String> lines) {
    return new ConfigException(
        "ssh cannot work out how to reach %s%s: correct the options, or ssh's configuration"
            .formatted(host, quote(lines)));
  }

  /** Returns whether a server closed the connection before it could count a failed login. */
  static boolean wasDropped(SshOutput output) {
    String all = String.join("\n", output.messages());
    return !output.triedToAuthenticate()
        && DROPPED.matcher(all).find()
        && Stream.of(HOST_KEY, REFUSED, FORBIDDEN, NOT_REACHED)
            .noneMatch(p -> p.matcher(all).find());
  }

  static IOException ofLogin(String host, Optional<String> jump, SshOutput output) {
    List<String> lines = output.messages();
    String all = String.join("\n", lines);
    String hop =
        jump.isPresent() && JUMP_ENDED.matcher(all).find()
            ? "the SSH jump host " + Text.printable(jump.get()) + ", on the way to " + host + ","
            : "the SSH host " + host;
    String said = quote(lines);
    String check = "\"ssh " + host + "\"";
    if (HOST_KEY.matcher(all).find()) {
      return new LoginRefusedException(
          "%s has an unknown or changed host key%s: run %s, and compare the key with the one that the site publishes"
              .formatted(hop, said, check));
    }
    if (REFUSED.matcher(all).find()) {
      return new LoginRefusedException(hop + " refused the login" + said + noRetry(check));
    }
    if (FORBIDDEN.matcher(all).find()) {
      return new LoginRefusedException(forbidden(hop, host));
    }
    if (wasDropped(output) || NOT_REACHED.matcher(all).find() || BROKEN.matcher(all).find()) {
      return new ConnectException(
          "cannot reach the SSH host %s%s: check that %s works".formatted(host, said, check));
    }
    return new LoginRefusedException(
        "the SSH login to " + host + " failed" + said + noRetry(check));
  }

  private static String noRetry(String check) {
    return ". Weft does not try again by itself: check that %s works, then repeat the command, or run \"weft up\" for the agent"
        .formatted(check);
  }

  /** The lines do not say which connection they mean, so the latest is taken for this one. */
  static IOException ofConnection(String host, String destination, List<String> lines) {
    String hop = "the SSH host " + host;
    for (String line : lines.reversed()) {
      Matcher failure = NOT_OPENED.matcher(line);
      if (failure.find()) {
        return FORBIDDEN.matcher(line).find()
            ? new ConfigException(forbidden(hop, destination))
            : new ConnectException(
                "%s cannot connect to %s (%s): the address must be right as seen from that host. If it is the rendezvous of \"weft init --ssh\", run that again"
                    .formatted(hop, destination, Text.printable(failure.group(1))));
      }
    }
    return new ConnectException(
        "the connection to %s through %s ended with no answer%s"
            .formatted(destination, hop, quote(lines)));
  }

  private static String forbidden(String hop, String destination) {
    return "%s forbids forwarding to %s (AllowTcpForwarding, PermitOpen, or a restriction on the key): ask its administrators to allow it"
        .formatted(hop, destination);
  }

  private static String quote(List<String> lines) {
    List<String> last = lines.subList(Math.max(0, lines.size() - LINES_QUOTED), lines.size());
    return last.isEmpty() ? "" : " (ssh said \"" + Text.printable(String.join(" ", last)) + "\")";
  }
}
