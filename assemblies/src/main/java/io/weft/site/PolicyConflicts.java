package io.weft.site;

import io.weft.spi.Assembly;
import io.weft.spi.Attribute;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Finds the settings of a file that contradict the site policy above it. */
record PolicyConflicts(SiteConfig policy, ComponentCatalog catalog) {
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
              if (!fixed.equals(value)) {
                conflict(component, name, fixed, value).ifPresent(problems::add);
              }
            });
    return problems;
  }

  private Optional<String> conflict(String component, String name, String fixed, String value) {
    Attribute setting =
        catalog
            .find(component)
            .flatMap(found -> ParameterKind.SETTING.find(found, name))
            .orElse(null);
    if (setting == null || setting.narrowing().isEmpty()) {
      return Optional.of(
          "the site policy sets %s of %s to another value; leave it out"
              .formatted(name, component));
    }
    return setting.narrowing().orElseThrow().test(fixed, value)
        ? Optional.empty()
        : Optional.of(
            "the %s %s are not within %s, which the site policy allows"
                .formatted(name, setting.shown(value), setting.shown(fixed)));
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
