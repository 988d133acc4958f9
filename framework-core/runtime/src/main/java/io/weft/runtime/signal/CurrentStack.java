package io.weft.runtime.signal;

import io.weft.spi.Assembly;
import org.jspecify.annotations.Nullable;

/**
 * The stack that carries a connection now. It holds only text, so it may outlive the components.
 */
public final class CurrentStack {
  private volatile String assembly;
  private volatile boolean moved;
  private volatile @Nullable CurrentStack shared;

  public CurrentStack(String assembly) {
    this.assembly = assembly;
  }

  public void moveTo(Assembly next) {
    assembly = next.toString();
    moved = true;
  }

  /** From now on, reports the stack of the shared link that carries this connection. */
  public void follow(CurrentStack sharedLink) {
    shared = sharedLink;
  }

  /** Returns whether a path race has chosen the present stack. */
  public boolean hasMoved() {
    CurrentStack sharedLink = shared;
    return sharedLink != null ? sharedLink.hasMoved() : moved;
  }

  public String assembly() {
    CurrentStack sharedLink = shared;
    return sharedLink != null ? sharedLink.assembly() : assembly;
  }
}
