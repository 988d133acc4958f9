package io.weft.site;

import io.weft.internal.text.Glob;
import java.util.Locale;

/** Opens the services that match to some peers, and thereby closes them to the rest. */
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
