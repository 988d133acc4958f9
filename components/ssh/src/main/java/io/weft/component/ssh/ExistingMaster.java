package io.weft.component.ssh;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Path;

/** A master connection that the user already has open. This node leaves it running. */
final class ExistingMaster extends ControlMaster {
  ExistingMaster(String host, Path control) {
    super(host, control);
  }

  @Override
  boolean alive() {
    try {
      ControlSocket.connect(control).close();
      return true;
    } catch (IOException absentOrStale) {
      return false;
    }
  }

  @Override
  FailureLookup watch(String destination) {
    return () ->
        new ConnectException(
            """
            the SSH host %s did not connect to %s: either that cannot be reached from there, or \
            forwarding is forbidden (AllowTcpForwarding). Only your open master connection is told \
            which, on its standard error\
            """
                .formatted(host, destination));
  }

  @Override
  public void close() {}
}
