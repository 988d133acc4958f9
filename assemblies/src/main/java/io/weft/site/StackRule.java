package io.weft.site;

import io.weft.internal.text.Glob;
import io.weft.spi.Assembly;
import java.io.File;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@code <rule>} element: the stacks to use for the peers and services that it matches.
 *
 * @param service null in a rule for the control channel
 * @param paths its {@link #IF_EXISTS}, which holds on this host
 * @param stacks those that it names, in order
 * @param autoIndex how many of them come before {@code auto}, or {@link #NO_AUTO}
 */
record StackRule(
    PeerPatterns peers,
    @Nullable Glob service,
    String paths,
    List<Assembly> stacks,
    int autoIndex) {
  static final String AUTO = "auto";
  static final int NO_AUTO = -1;

  /** The attribute that drops a rule on hosts that have none of its paths, and its default. */
  static final String IF_EXISTS = "if-exists";

  static final String ALWAYS = "/";

  /**
   * Tells whether one of the paths, which spaces separate, exists.
   *
   * @throws IllegalArgumentException if one is not absolute
   */
  static boolean anyExists(String paths) {
    boolean found = false;
    for (String path : paths.strip().split("\\s+", -1)) {
      if (!path.startsWith("/")) {
        throw new IllegalArgumentException(
            "bad path "
                + ErrorPhrases.quote(path)
                + "; expected absolute paths, as in /dev/infiniband");
      }
      found |= new File(path).exists();
    }
    return found;
  }

  boolean matches(StackRequest request, String ownSite) {
    String wanted = request.service();
    boolean sameChannel =
        service == null ? wanted == null : wanted != null && service.matches(wanted);
    return sameChannel && peers.matches(request.peer(), ownSite);
  }

  /** Returns the index of the first rule that matches, or the size of the list. */
  static int firstMatch(List<StackRule> rules, StackRequest request, String ownSite) {
    int index = 0;
    while (index < rules.size() && !rules.get(index).matches(request, ownSite)) {
      index++;
    }
    return index;
  }

  boolean hasAuto() {
    return autoIndex != NO_AUTO;
  }

  /** Returns whether it names a stack of the same components, whatever their attributes. */
  boolean names(Assembly assembly) {
    for (Assembly stack : stacks) {
      if (sameComponents(stack.layers(), assembly.layers())) {
        return true;
      }
    }
    return false;
  }

  /**
   * Answers as {@link #names} does, and also compares the driver's attributes that choose a medium.
   * A rule that permits plaintext on a fabric does not permit it on that library's TCP transport.
   */
  boolean namesWithMedium(Assembly assembly) {
    for (Assembly stack : stacks) {
      if (sameComponents(stack.layers(), assembly.layers())
          && BuiltInRules.INSTANCE.sameMedium(stack.driver(), assembly.driver())) {
        return true;
      }
    }
    return false;
  }

  private static boolean sameComponents(List<Assembly.Layer> these, List<Assembly.Layer> those) {
    if (these.size() != those.size()) {
      return false;
    }
    for (int i = 0; i < these.size(); i++) {
      if (!these.get(i).component().equals(those.get(i).component())) {
        return false;
      }
    }
    return true;
  }

  /** Returns its stacks with {@code auto} put in its place, and no repeats. */
  List<Assembly> expand(List<Assembly> auto) {
    List<Assembly> all = new ArrayList<>(stacks);
    if (hasAuto()) {
      all.addAll(autoIndex, auto);
    }
    return List.copyOf(new LinkedHashSet<>(all));
  }

  /** Describes the requests that it matches. */
  String condition() {
    String where = paths.equals(ALWAYS) ? "" : " where one of " + paths + " exists";
    return (service == null ? "control" : "service " + service) + " with " + peers + where;
  }

  @Override
  public String toString() {
    List<String> words = new ArrayList<>(stacks.stream().map(Assembly::toString).toList());
    if (hasAuto()) {
      words.add(autoIndex, AUTO);
    }
    return "rule for " + condition() + ": " + String.join(" ", words);
  }
}
