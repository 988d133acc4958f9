package io.weft.site;

import io.weft.internal.net.PortRange;
import io.weft.spi.Assembly;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Finds where a file would undo what the policy above it has set. */
final class Loosening {
  private final SiteConfig policy;

  Loosening(SiteConfig policy) {
    this.policy = policy;
  }

  /** Returns what is wrong with these settings of a component. It quotes no secret. */
  List<String> settings(String component, Map<String, String> given) {
    List<String> problems = new ArrayList<>();
    if (!SiteConfig.gatewaysIn(Map.of(component, given)).isEmpty() && policy.forbids(component)) {
      problems.add("the site policy forbids " + component);
    }
    new TreeMap<>(given)
        .forEach(
            (name, value) -> {
              String fixed = policy.settings(component).getOrDefault(name, value);
              if (component.equals("tcp") && name.equals("ports")) {
                if (!PortRange.parse(fixed).contains(PortRange.parse(value))) {
                  problems.add(
                      "the ports %s are not within %s, which the site policy allows"
                          .formatted(value, fixed));
                }
              } else if (!fixed.equals(value)) {
                problems.add(
                    "the site policy sets %s of %s to another value; leave it out"
                        .formatted(name, component));
              }
            });
    return problems;
  }

  Optional<String> bootstrap(Assembly given) {
    Assembly fixed = policy.writtenBootstrap().orElse(given);
    if (!fixed.equals(given)) {
      return Optional.of("the site policy sets <bootstrap> to " + fixed + "; leave it out");
    }
    return policy.mayBootstrap(given)
        ? Optional.empty()
        : Optional.of("the site policy forbids " + given.driver().component());
  }
}
