package io.weft.internal.ssh;

import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code ssh -v} has printed: messages for the user, between debug records. */
record SshOutput(String text) {
  /** A record ends with CR LF. A GSSAPI error has line feeds inside one. */
  private static final Pattern DEBUG = Pattern.compile("(?ms)^debug\\d: .*?(\r\n|\\z)");

  private static final Pattern PROGRESS =
      Pattern.compile("OpenSSH_\\S+.*SSL |Authenticated (to|using|with) |Transferred: |Bytes per ");
  private static final Pattern CONNECTING =
      Pattern.compile("(?m)^debug1: Connecting to \\S+ \\[([\\p{XDigit}.:]+)\\] port ");

  /** Returns the errors and banners. */
  List<String> messages() {
    return DEBUG
        .matcher(text)
        .replaceAll("")
        .lines()
        .filter(line -> !line.isBlank() && !PROGRESS.matcher(line).lookingAt())
        .toList();
  }

  /** Returns whether the last server that ssh spoke to has seen an attempt to authenticate. */
  boolean triedToAuthenticate() {
    return text.lastIndexOf("debug1: Next authentication method")
        > text.lastIndexOf("Authenticated to ");
  }

  /** Returns the address to which ssh, or that of its first jump host, has connected. */
  Optional<InetAddress> firstHop() {
    String last = "";
    for (Matcher attempt = CONNECTING.matcher(text); attempt.find(); ) {
      last = attempt.group(1);
    }
    try {
      return Optional.of(InetAddress.ofLiteral(last));
    } catch (IllegalArgumentException none) {
      return Optional.empty();
    }
  }
}
