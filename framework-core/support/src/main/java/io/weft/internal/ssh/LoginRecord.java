package io.weft.internal.ssh;

import java.net.InetAddress;
import java.time.Instant;
import java.util.Optional;

/** The outcome of the latest attempt at one login, by any process. */
sealed interface LoginRecord {
  /**
   * A master was started. It may have ended since.
   *
   * @param socket the name of its control socket
   * @param route how it is connected, unless a {@code ProxyCommand} hides that
   */
  record Opened(String socket, Optional<LoginRoute> route) implements LoginRecord {}

  /**
   * The attempt failed.
   *
   * @param refusals how many logins in a row have been refused, or 0 if this one was not
   */
  record Failed(Instant time, int refusals, String message) implements LoginRecord {}

  default String encode() {
    return switch (this) {
      case Opened(String socket, Optional<LoginRoute> route) ->
          "opened\n"
              + socket
              + route
                  .map(
                      r ->
                          "\n" + r.source().getHostAddress() + "\n" + r.firstHop().getHostAddress())
                  .orElse("");
      case Failed(Instant time, int refusals, String message) ->
          "failed\n" + time.toEpochMilli() + "\n" + refusals + "\n" + message;
    };
  }

  /** Returns nothing for the text of an attempt that has not ended. */
  static Optional<LoginRecord> decode(String text) {
    String[] lines = text.split("\n", 4);
    try {
      if (lines[0].equals("failed") && lines.length == 4) {
        Instant time = Instant.ofEpochMilli(Long.parseLong(lines[1]));
        return Optional.of(new Failed(time, Integer.parseInt(lines[2]), lines[3]));
      }
      if (lines[0].equals("opened") && lines.length > 1 && lines[1].matches("\\w+")) {
        Optional<LoginRoute> route =
            lines.length == 4
                ? Optional.of(
                    new LoginRoute(
                        InetAddress.ofLiteral(lines[2]), InetAddress.ofLiteral(lines[3])))
                : Optional.empty();
        return Optional.of(new Opened(lines[1], route));
      }
    } catch (IllegalArgumentException damaged) {
      // The next attempt replaces it.
    }
    return Optional.empty();
  }
}
