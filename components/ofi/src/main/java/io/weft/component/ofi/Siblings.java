package io.weft.component.ofi;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Closes two endpoints of the shm provider together if both are in this process. The provider gives
 * one the other's own mapping, so the first to close would leave the second a dangling pointer.
 */
final class Siblings {
  static final String SCHEME = "fi_shm://";

  private static final String OWN = SCHEME + ProcessHandle.current().pid() + ":";

  // All guarded by the class.
  private static final Map<String, Siblings> OPEN = new HashMap<>();

  private final String name;
  private final Parts parts;
  private @Nullable Siblings other;
  private boolean closed;

  Siblings(String name, Parts parts) {
    this.name = name;
    this.parts = parts;
    synchronized (Siblings.class) {
      if (name.startsWith(OWN)) {
        OPEN.put(name, this);
      }
    }
  }

  /** Must come before the peer's name is given to the provider. */
  void pair(String peersName) throws IOException {
    synchronized (Siblings.class) {
      if (peersName.startsWith(OWN)) {
        Siblings peer = OPEN.get(peersName);
        if (peer == null) {
          throw new IOException("the other end's endpoint is closed, or in another framework");
        }
        other = peer;
        peer.other = this;
      }
    }
  }

  void close() {
    synchronized (Siblings.class) {
      closed = true;
      OPEN.remove(name);
      if (other == null || other.closed) {
        parts.close();
        if (other != null) {
          other.parts.close();
        }
      }
    }
  }
}
