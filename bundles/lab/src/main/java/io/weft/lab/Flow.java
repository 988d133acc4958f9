package io.weft.lab;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An established TCP connection, as its host's kernel sees it.
 *
 * @param id tells it from a later one with the same addresses
 * @param remote the address of the other end, without the port
 */
public record Flow(String id, String remote, long receivedBytes) {
  private static final Pattern LINE =
      Pattern.compile("\\d+ +\\d+ +\\S+ +\\[?(?:::ffff:)?([^\\s\\]]+)]?:\\d+ .*\\bsk:(\\w+).*");
  private static final Pattern RECEIVED = Pattern.compile("bytes_received:(\\d+)");

  /** Parses the output of {@code ss -HOtnie}. */
  static List<Flow> parse(String listing) throws IOException {
    List<Flow> flows = new ArrayList<>();
    for (String line : listing.lines().toList()) {
      Matcher flow = LINE.matcher(line);
      if (!flow.matches()) {
        throw new IOException("cannot read this line of ss: " + line);
      }
      Matcher received = RECEIVED.matcher(line);
      flows.add(
          new Flow(
              flow.group(2),
              flow.group(1),
              received.find() ? Long.parseLong(received.group(1)) : 0));
    }
    return flows;
  }
}
