package io.weft.site;

import io.weft.support.Glob;

/** Opens the services that match to some peers, and thereby closes them to the rest. */
record Allow(Glob service, Peers peers) {
  @Override
  public String toString() {
    return "allow " + service + " to " + peers;
  }
}
