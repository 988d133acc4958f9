package io.weft.runtime.local;

import io.weft.internal.log.Log;
import io.weft.trust.Keyring;
import io.weft.trust.RevocationList;
import java.security.cert.CRLException;
import java.util.ArrayList;
import java.util.List;

/** Exchanges revocation lists with the other end of one channel, sending each list once. */
public final class RevocationSync {
  private static final Log LOG = Log.named("io.weft");
  private final Keyring keyring;

  /** Those of this node's lists that the other end has. Guarded by this. */
  private final List<RevocationList> shared = new ArrayList<>();

  public RevocationSync(Keyring keyring) {
    this.keyring = keyring;
  }

  /** Returns the lists to send now. */
  public synchronized List<byte[]> unsent() {
    List<RevocationList> held = keyring.revocations().lists();
    List<byte[]> unsent =
        held.stream().filter(list -> !shared.contains(list)).map(RevocationList::encode).toList();
    shared.clear();
    shared.addAll(held);
    return unsent;
  }

  /**
   * Applies a received list. An unusable one may be from an authority that only the sender trusts.
   */
  public synchronized void receive(byte[] encoded) {
    try {
      RevocationList list = RevocationList.decode(encoded);
      keyring.learn(list);
      if (keyring.revocations().lists().contains(list) && !shared.contains(list)) {
        shared.add(list);
      }
    } catch (CRLException e) {
      LOG.debug("a revocation list is ignored", e);
    }
  }
}
