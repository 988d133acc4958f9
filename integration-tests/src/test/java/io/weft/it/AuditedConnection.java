package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An {@code open} event of a node's audit log. */
public record AuditedConnection(String from, String to, String service, String assembly) {
  /** Returns those of a log, in order. */
  public static List<AuditedConnection> read(Path log) throws IOException {
    return Files.readAllLines(log).stream()
        .filter(line -> member(line, "event").equals("open"))
        .map(
            line ->
                new AuditedConnection(
                    member(line, "from"),
                    member(line, "to"),
                    member(line, "service"),
                    member(line, "assembly")))
        .toList();
  }

  private static String member(String line, String name) {
    Matcher value = Pattern.compile('"' + name + "\": ?\"([^\"]*)\"").matcher(line);
    return value.find() ? value.group(1) : "";
  }

  /** Returns the stacks of a log's connections to TCP ports, from and to nodes that match. */
  public static List<String> stacks(Path log, String fromRegex, String toRegex) throws IOException {
    return read(log).stream()
        .filter(open -> open.from.matches(fromRegex) && open.to.matches(toRegex))
        .filter(open -> open.service.matches("[0-9]+"))
        .map(AuditedConnection::assembly)
        .toList();
  }

  /** Checks that there are stacks, and that each has TLS. */
  public static void assertEncrypted(Collection<String> stacks) {
    assertFalse(stacks.isEmpty(), "there was no such connection");
    assertTrue(stacks.stream().allMatch(stack -> stack.contains("tls/")), stacks::toString);
  }
}
