package io.weft.site;

import io.weft.internal.text.Glob;
import java.util.Locale;

/** An {@code <allow>} element: the peers that may use the services that match its pattern. */
record AllowRule(Glob service, PeerPatterns peers) {
  /** Letter case does not count, since a pattern that missed its service would protect nothing. */
  boolean covers(String name) {
    return new Glob(service.pattern().toLowerCase(Locale.ROOT))
        .matches(name.toLowerCase(Locale.ROOT));
  }

  @Override
  public String toString() {
    return "allow " + service + " to " + peers;
  }
}
