package io.weft.site;

import io.weft.internal.text.Glob;
import io.weft.internal.text.Text;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds rules that can never match, because an earlier rule matches all of their requests. It may
 * miss one, but never reports a rule that can apply.
 */
final class ShadowedRules {
  /** Each rule is compared with all before it. */
  private static final int MAX_RULES = 1000;

  private ShadowedRules() {}

  static List<String> warnings(List<StackRule> rules) {
    List<String> warnings = new ArrayList<>();
    for (int i = 1; i < Math.min(rules.size(), MAX_RULES); i++) {
      StackRule later = rules.get(i);
      rules.subList(0, i).stream()
          .filter(earlier -> covers(earlier, later))
          .findFirst()
          .ifPresent(earlier -> warnings.add(warning(earlier, later)));
    }
    return warnings;
  }

  private static String warning(StackRule earlier, StackRule later) {
    return Text.printable(
        "the rule for %s never applies, because the one for %s comes first; move it above that one"
            .formatted(later.condition(), earlier.condition()));
  }

  private static boolean covers(StackRule wide, StackRule narrow) {
    Glob wideService = wide.service();
    Glob narrowService = narrow.service();
    boolean services =
        wideService == null
            ? narrowService == null
            : narrowService != null && covers(wideService, narrowService);
    return services
        && (wide.paths().equals(StackRule.ALWAYS) || wide.paths().equals(narrow.paths()))
        && narrow.peers().entries().stream()
            .allMatch(entry -> wide.peers().entries().stream().anyMatch(by -> covers(by, entry)));
  }

  /** The node's own site is not known here, so it may be any. */
  private static boolean covers(PeerPatterns.Entry wide, PeerPatterns.Entry narrow) {
    Glob wideSite = wide.site();
    Glob narrowSite = narrow.site();
    boolean sites =
        wideSite == null
            ? narrowSite == null
            : covers(wideSite, narrowSite == null ? Glob.ANY : narrowSite);
    return sites && covers(wide.name(), narrow.name());
  }

  /** Matches one pattern as text, unless a ? could then stand for a *. No name is empty. */
  private static boolean covers(Glob wide, Glob narrow) {
    boolean asText = !wide.pattern().contains("?") || !narrow.pattern().contains("*");
    return wide.equals(narrow)
        || wide.pattern().equals("?*")
        || (asText && wide.matches(narrow.pattern()));
  }
}
