package io.weft.launcher;

import io.weft.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.wiring.BundleRequirement;
import org.osgi.framework.wiring.BundleRevision;
import org.osgi.framework.wiring.FrameworkWiring;

/**
 * Explains why a bundle failed to resolve or start. Each message is written to follow the bundle's
 * name.
 */
final class BundleDiagnostics {
  private static final int MAX_CAUSES = 10;
  private static final Pattern PACKAGE =
      Pattern.compile(
          "\\(osgi\\.wiring\\.package=([^)]+)\\)(?:\\(version>=([^)]+)\\))?"
              + "(?:\\(!\\(version>=([^)]+)\\)\\))?");

  private BundleDiagnostics() {}

  static String of(BundleException failure) {
    if (failure.getType() == BundleException.RESOLVE_ERROR) {
      return "cannot be resolved: " + Text.reason(failure);
    }
    Throwable root = failure;
    for (int depth = 0; depth < MAX_CAUSES && root.getCause() != null; depth++) {
      root = root.getCause();
    }
    return "failed to start: " + root;
  }

  static String unresolved(Bundle bundle, FrameworkWiring wiring) {
    List<String> missing = new ArrayList<>();
    for (BundleRequirement requirement :
        bundle.adapt(BundleRevision.class).getDeclaredRequirements(null)) {
      if (isMandatory(requirement) && !isMet(requirement, bundle, wiring)) {
        missing.add(describe(requirement));
      }
    }
    if (missing.isEmpty()) {
      return "cannot be resolved: the bundles that it needs are unusable or conflict";
    }
    return "needs "
        + String.join(" and ", missing)
        + ", which no usable bundle provides: add one that does, or rebuild it for this Weft";
  }

  private static boolean isMandatory(BundleRequirement requirement) {
    return requirement
            .getDirectives()
            .getOrDefault(Constants.RESOLUTION_DIRECTIVE, Constants.RESOLUTION_MANDATORY)
            .equals(Constants.RESOLUTION_MANDATORY)
        && requirement
            .getDirectives()
            .getOrDefault(Constants.EFFECTIVE_DIRECTIVE, Constants.EFFECTIVE_RESOLVE)
            .equals(Constants.EFFECTIVE_RESOLVE);
  }

  private static boolean isMet(
      BundleRequirement requirement, Bundle bundle, FrameworkWiring wiring) {
    return wiring.findProviders(requirement).stream()
        .map(capability -> capability.getRevision().getBundle())
        .anyMatch(provider -> provider.equals(bundle) || wiring.resolveBundles(List.of(provider)));
  }

  private static String describe(BundleRequirement requirement) {
    String filter = requirement.getDirectives().getOrDefault(Constants.FILTER_DIRECTIVE, "");
    Matcher wanted = PACKAGE.matcher(filter);
    if (!wanted.find()) {
      return requirement.getNamespace() + " " + filter;
    }
    return "the package "
        + wanted.group(1)
        + (wanted.group(2) == null ? "" : " from version " + wanted.group(2))
        + (wanted.group(3) == null ? "" : " and below " + wanted.group(3));
  }
}
