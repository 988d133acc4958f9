package io.weft.site;

import io.weft.spi.Assembly;
import java.util.ArrayList;
import java.util.List;

/** Works out what {@code auto} stands for, from the built-in rules and where the peer is. */
final class AutoRules {
  /** No site has this name, so with it the rules for the node's own site match nobody. */
  private static final String NO_SITE = "";

  private final List<Rule> rules;
  private final String ownSite;

  /** Each rule, with its own {@code auto} replaced by the stacks of each rule in turn. */
  private final List<Rule> expanded = new ArrayList<>();

  AutoRules(List<Rule> rules, String ownSite) {
    this.rules = rules;
    this.ownSite = ownSite;
    for (Rule rule : rules) {
      for (Rule fallback : rules) {
        List<Assembly> stacks = rule.expand(fallback.stacks());
        expanded.add(new Rule(rule.peers(), rule.service(), rule.paths(), stacks, Rule.NO_AUTO));
      }
    }
  }

  /** Returns every rule that {@link #indexFor} can choose. */
  List<Rule> all() {
    return expanded;
  }

  int indexFor(StackRequest request) {
    int anywhere = Rule.firstMatch(rules, request, NO_SITE);
    int first =
        request.locality() == Locality.TRANSLATED
            ? anywhere
            : Rule.firstMatch(rules, request, ownSite);
    return first * rules.size() + anywhere;
  }

  Rule ruleFor(StackRequest request) {
    return expanded.get(indexFor(request));
  }

  /** Returns whether the request's rule has that driver alone as a stack, as it has the fabrics. */
  boolean namesBare(StackRequest request, Assembly.Layer driver) {
    return ruleFor(request).namesWithMedium(new Assembly(List.of(driver)));
  }
}
