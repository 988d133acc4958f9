package io.weft.support.fabric;

import java.io.IOException;

/** There is no hardware that this node may use, which is no fault. */
public final class NoFabricException extends IOException {
  private static final long serialVersionUID = 1;

  public NoFabricException(String message) {
    super(message);
  }
}
