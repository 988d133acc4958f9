package io.weft.runtime;

import io.weft.spi.Assembly;
import org.jspecify.annotations.Nullable;

/** Which stack carries a connection now. It holds only text, so it may outlive the components. */
final class Route {
  private volatile String assembly;
  private volatile boolean moved;
  private volatile @Nullable Route leader;

  Route(String assembly) {
    this.assembly = assembly;
  }

  void moveTo(Assembly next) {
    assembly = next.toString();
    moved = true;
  }

  /** Goes wherever a trunk goes. */
  void follow(Route trunk) {
    leader = trunk;
  }

  /** Returns whether a race of its own has put it where it is. */
  boolean hasMoved() {
    Route trunk = leader;
    return trunk != null ? trunk.hasMoved() : moved;
  }

  String assembly() {
    Route trunk = leader;
    return trunk != null ? trunk.assembly() : assembly;
  }
}
