package io.weft.internal.fabric;

import io.weft.internal.ffi.Libc;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.util.OptionalLong;

/** The errors that all fabrics share, each with what to do about it. */
public final class FabricErrors {
  private FabricErrors() {}

  /** Returns the error for memory that a device would not take, which mostly means memlock. */
  public static IOException cannotPin(String cause) {
    OptionalLong limit = Libc.memlockLimit();
    return new IOException(
        "cannot pin memory ("
            + cause
            + ")"
            + (limit.isEmpty()
                ? ""
                : ": the memlock limit is %s KiB; raise it with \"ulimit -l unlimited\", or LimitMEMLOCK=infinity under systemd"
                    .formatted(limit.getAsLong() >> 10)));
  }

  /** Returns the error for a peer that a device does not reach. */
  public static IOException unreachable(String device, IOException cause) {
    return new IOException(
        "%s does not reach the peer (%s); check that both hosts are on one fabric, or name the device in the site file"
            .formatted(device, Text.reason(cause)),
        cause);
  }
}
