package io.weft.component.ssh;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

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
  private static final Pattern NETWORK =
      Pattern.compile(
          "ssh: connect to host|Could not resolve hostname|open failed: connect failed"
              + "|_exchange_identification|banner exchange|Connection (reset|timed out)"
              + "|Broken pipe|not responding");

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

  static IOException ofLogin(String host, @Nullable String jump, List<String> lines) {
    String all = String.join("\n", lines);
    String hop =
        jump != null && JUMP_ENDED.matcher(all).find()
            ? "the SSH jump host " + Text.printable(jump) + ", on the way to " + host + ","
            : "the SSH host " + host;
    String said = quote(lines);
    String check = "\"ssh " + host + "\"";
    if (HOST_KEY.matcher(all).find()) {
      return new ConfigException(
          "%s has an unknown or changed host key%s: run %s, and compare the key with the one that the site publishes"
              .formatted(hop, said, check));
    }
    if (REFUSED.matcher(all).find()) {
      return new ConfigException(
          "%s refused the login%s, and this node will not try again: check that %s works"
              .formatted(hop, said, check));
    }
    if (FORBIDDEN.matcher(all).find()) {
      return forbidden(hop, host);
    }
    if (NETWORK.matcher(all).find()) {
      return new ConnectException(
          "cannot reach the SSH host %s%s: check that %s works".formatted(host, said, check));
    }
    return new ConfigException(
        "the SSH login to %s failed%s, and this node will not try again: check that %s works"
            .formatted(host, said, check));
  }

  /** The lines do not say which connection they mean, so the latest is taken for this one. */
  static IOException ofConnection(String host, String destination, List<String> lines) {
    String hop = "the SSH host " + host;
    for (String line : lines.reversed()) {
      Matcher failure = NOT_OPENED.matcher(line);
      if (failure.find()) {
        return FORBIDDEN.matcher(line).find()
            ? forbidden(hop, destination)
            : new ConnectException(
                "%s cannot connect to %s (%s): the address must be right as seen from that host"
                    .formatted(hop, destination, Text.printable(failure.group(1))));
      }
    }
    return new ConnectException(
        "the connection to %s through %s ended with no answer%s"
            .formatted(destination, hop, quote(lines)));
  }

  private static ConfigException forbidden(String hop, String destination) {
    return new ConfigException(
        "%s forbids forwarding to %s (AllowTcpForwarding, PermitOpen, or a restriction on the key): ask its administrators to allow it"
            .formatted(hop, destination));
  }

  private static String quote(List<String> lines) {
    List<String> told = lines.stream().filter(line -> !line.matches("debug\\d: .*")).toList();
    List<String> last = told.subList(Math.max(0, told.size() - LINES_QUOTED), told.size());
    return last.isEmpty() ? "" : " (ssh said \"" + Text.printable(String.join(" ", last)) + "\")";
  }
}
