package io.weft.component.httpproxy;

import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.proxy.ProxyDriver.Declined;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The head of a proxy's final response.
 *
 * @param summary the status and its phrase, fit to print
 * @param challenges the kinds of login that the proxy offers
 */
record ConnectResponse(int status, String summary, List<String> challenges) {
  static final int MAX_BYTES = 32 * 1024;

  private static final String PROTOCOL = "HTTP/";
  private static final Pattern STATUS_LINE =
      Pattern.compile("HTTP/1\\.[0-9] +(([1-5][0-9]{2})(?: .{0,80}|$)).*", Pattern.DOTALL);
  private static final Pattern CHALLENGE =
      Pattern.compile("(?:^|,)\\s*([\\w-]+)(?=\\s+[^=\\s]|\\s*,|\\s*$)");
  private static final Pattern QUOTED = Pattern.compile("\"(?:[^\"\\\\]|\\\\.)*+\"");
  private static final String CHALLENGE_FIELD = "Proxy-Authenticate:";

  /** Skips interim responses. It reads a byte at a time, since tunnel data follows the head. */
  static ConnectResponse read(BlockingLink wire, Deadline deadline) throws IOException {
    ByteBuffer all = ByteBuffer.allocate(MAX_BYTES);
    while (true) {
      ConnectResponse answer = parse(readHead(wire, all, deadline));
      if (answer.status() >= 200) {
        return answer;
      }
    }
  }

  private static List<String> readHead(BlockingLink wire, ByteBuffer all, Deadline deadline)
      throws IOException {
    List<String> lines = new ArrayList<>();
    StringBuilder line = new StringBuilder();
    while (all.position() < MAX_BYTES) {
      wire.readFully(all.limit(all.position() + 1), deadline);
      char next = (char) Byte.toUnsignedInt(all.get(all.position() - 1));
      if (lines.isEmpty()
          && line.length() < PROTOCOL.length()
          && next != PROTOCOL.charAt(line.length())) {
        throw notHttp();
      }
      if (next != '\n') {
        line.append(next);
        continue;
      }
      String text = line.toString();
      line.setLength(0);
      if (text.isEmpty() || text.equals("\r")) {
        return lines;
      }
      if (!text.startsWith(" ") && !text.startsWith("\t")) {
        lines.add(text.strip());
      } else if (lines.size() > 1) {
        // A folded line continues the field before it (RFC 9112, section 5.2).
        lines.add(lines.removeLast() + " " + text.strip());
      }
    }
    throw new Declined(
        "sent more than " + MAX_BYTES + " bytes of headers; check that it is a proxy for CONNECT");
  }

  private static ConnectResponse parse(List<String> lines) throws Declined {
    Matcher status = STATUS_LINE.matcher(lines.getFirst());
    if (!status.matches()) {
      throw notHttp();
    }
    List<String> challenges =
        lines.stream()
            .filter(
                line -> line.regionMatches(true, 0, CHALLENGE_FIELD, 0, CHALLENGE_FIELD.length()))
            .map(
                line -> QUOTED.matcher(line.substring(CHALLENGE_FIELD.length())).replaceAll("\"\""))
            .flatMap(value -> CHALLENGE.matcher(value).results())
            .map(challenge -> challenge.group(1))
            .toList();
    return new ConnectResponse(
        Integer.parseInt(status.group(2)), Text.printable(status.group(1)), challenges);
  }

  private static Declined notHttp() {
    return new Declined(
        "does not speak HTTP/1; check the port, and name a SOCKS proxy with <socks> or socks5://");
  }
}
