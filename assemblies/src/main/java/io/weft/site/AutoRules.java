package io.weft.site;

import io.weft.spi.Assembly;
import java.util.ArrayList;
import java.util.List;

/** Works out what {@code auto} stands for, from the built-in rules and where the peer is. */
final class AutoRules {
  /** No site has this name, so with it the rules for the node's own site match nobody. */
  private static final String NO_SITE = "";

  private final List<StackRule> rules;
  private final String ownSite;

  /** Each rule, with its own {@code auto} replaced by the stacks of each rule in turn. */
  private final List<StackRule> expanded = new ArrayList<>();

  AutoRules(List<StackRule> rules, String ownSite) {
    this.rules = rules;
    this.ownSite = ownSite;
    for (StackRule rule : rules) {
      for (StackRule fallback : rules) {
        List<Assembly> stacks = rule.expand(fallback.stacks());
        expanded.add(
            new StackRule(rule.peers(), rule.service(), rule.paths(), stacks, StackRule.NO_AUTO));
      }
    }
  }

  /** Returns every rule that {@link #indexFor} can choose. */
  List<StackRule> all() {
    return expanded;
  }

  int indexFor(StackRequest request) {
    int anywhere = StackRule.firstMatch(rules, request, NO_SITE);
    int first =
        request.locality() == Locality.TRANSLATED
            ? anywhere
            : StackRule.firstMatch(rules, request, ownSite);
    return first * rules.size() + anywhere;
  }

  StackRule ruleFor(StackRequest request) {
    return expanded.get(indexFor(request));
  }

  /**
   * Returns the request's stacks with those last that its rule also has under more layers, as it
   * has {@code tls/tcp} under {@code mux/resume}.
   */
  List<Assembly> preferringShared(StackRequest request) {
    List<Assembly> all = ruleFor(request).stacks();
    List<Assembly> first = new ArrayList<>();
    List<Assembly> last = new ArrayList<>();
    for (Assembly stack : all) {
      String end = "/" + stack;
      (all.stream().anyMatch(other -> other.toString().endsWith(end)) ? last : first).add(stack);
    }
    first.addAll(last);
    return first;
  }

  /** Returns whether the request's rule has that driver alone as a stack, as it has the fabrics. */
  boolean namesBare(StackRequest request, Assembly.Layer driver) {
    return ruleFor(request).namesWithMedium(new Assembly(List.of(driver)));
  }
}
