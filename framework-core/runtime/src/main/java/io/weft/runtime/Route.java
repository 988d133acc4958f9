package io.weft.runtime;

import io.weft.spi.Assembly;

/** Which stack carries a connection now. It holds only text, so it may outlive the components. */
final class Route {
  private volatile String assembly;

  Route(String assembly) {
    this.assembly = assembly;
  }

  void moveTo(Assembly next) {
    assembly = next.toString();
  }

  String assembly() {
    return assembly;
  }
}
