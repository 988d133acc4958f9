package io.weft.trust;

import java.util.Locale;

/** The role of a credential's holder. Neither role includes the other. */
public enum Role {
  NODE,
  RENDEZVOUS;

  /** Returns the word for it in certificates and messages. */
  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }
}
