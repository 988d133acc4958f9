package io.weft.authority;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import io.weft.trust.Credential;
import io.weft.trust.Grant;
import io.weft.trust.Ticket;
import java.time.Duration;

/** Derives a narrower or shorter-lived ticket from an existing one, with no file and no network. */
public final class Derivation {
  private Derivation() {}

  /**
   * Returns a ticket with a key of its own, which ends when {@code parent} is revoked.
   *
   * @param names a pattern that the parent's covers
   * @param lifetime rounded up to a second, and cut short where the parent ends
   * @throws ConfigException for a bad argument, or a parent that is out of date or cannot sign
   */
  public static Ticket derive(Ticket parent, String names, Duration lifetime)
      throws ConfigException {
    Credential credential = parent.credential();
    parent.checkUsable(credential.role());
    if (!credential.canSign()) {
      throw new ConfigException(
          "%s is the last of a chain of %s, which is the limit; derive from an earlier one"
              .formatted(credential, Credential.MAX_LINKS));
    }
    Issuer signer = new Issuer(credential.chain().getFirst(), parent.key());
    return signer.ticket(
        narrow(credential.grant(), names),
        Issuer.endOf(lifetime, credential.expires()),
        credential.chain(),
        parent.authorities(),
        parent.rendezvous());
  }

  static Grant narrow(Grant wide, String names) throws ConfigException {
    Grant narrow;
    try {
      narrow = new Grant(wide.role(), wide.site(), names);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(Text.printable(Text.reason(e)), e);
    }
    if (!wide.covers(narrow)) {
      throw new ConfigException(
          "the names %s are not all among %s, and a ticket can only be narrowed"
              .formatted(narrow.names(), wide.names()));
    }
    return narrow;
  }
}
