package io.weft.site;

import io.weft.internal.text.Glob;
import java.util.Locale;

/**
 * An {@code <allow>} element: the peers that may use the services that match its pattern.
 *
 * @param lowerCase the service's pattern in lower case
 */
record AllowRule(Glob service, Glob lowerCase, PeerPatterns peers) {
  AllowRule(Glob service, PeerPatterns peers) {
    this(service, new Glob(service.pattern().toLowerCase(Locale.ROOT)), peers);
  }

  /** Letter case does not count, since a pattern that missed its service would protect nothing. */
  boolean covers(String name) {
    return lowerCase.matches(name.toLowerCase(Locale.ROOT));
  }

  @Override
  public String toString() {
    return "allow " + service + " to " + peers;
  }
}
