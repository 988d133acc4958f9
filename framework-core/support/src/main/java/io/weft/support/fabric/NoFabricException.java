package io.weft.support.fabric;

import java.io.IOException;

/** Reports that this node has no fabric hardware that it may use. It is not logged as a fault. */
public final class NoFabricException extends IOException {
  private static final long serialVersionUID = 1;

  public NoFabricException(String message) {
    super(message);
  }
}
