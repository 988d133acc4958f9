package io.weft.internal.ssh;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What {@code ssh -G} prints: the user's configuration, as it applies to one host. */
record SshConfiguration(Map<String, String> values) {
  static SshConfiguration parse(List<String> lines) {
    return new SshConfiguration(
        lines.stream()
            .map(line -> line.split(" ", 2))
            .filter(pair -> pair.length == 2)
            .collect(toMap(pair -> pair[0], pair -> pair[1], (first, _) -> first)));
  }

  Optional<String> find(String keyword) {
    return Optional.ofNullable(values.get(keyword));
  }

  boolean is(String keyword, String value) {
    return value.equals(values.get(keyword));
  }

  boolean hasProxy() {
    return values.containsKey("proxyjump") || values.containsKey("proxycommand");
  }

  /** Returns what makes two logins interchangeable. Aliases of one account have the same. */
  List<String> identity() {
    return Stream.of(
            "user",
            "hostname",
            "port",
            "proxyjump",
            "proxycommand",
            "identityfile",
            "userknownhostsfile")
        .map(keyword -> values.getOrDefault(keyword, ""))
        .toList();
  }
}
