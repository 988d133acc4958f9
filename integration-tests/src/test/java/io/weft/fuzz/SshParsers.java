package io.weft.fuzz;

import io.weft.internal.ssh.SshProbe;
import java.util.List;

/** What OpenSSH's client prints, and the record of a shared login. */
final class SshParsers {
  private static final String OUTPUT =
      """
      OpenSSH_9.2p1, OpenSSL 3.0.19\r
      debug1: Connecting to jump [192.0.2.1] port 22.\r
      debug1: Next authentication method: publickey\r
      Authenticated to jump ([192.0.2.1]:22) using "publickey".\r
      channel 0: open failed: connect failed: Connection refused\r
      kex_exchange_identification: Connection closed by remote host\r
      Connection closed by UNKNOWN port 65535\r
      """;

  private SshParsers() {}

  static List<Parser> all() {
    return List.of(
        Parser.ofText("output", OUTPUT, SshProbe::readOutput),
        Parser.ofText("record", "opened\n1a2b\n192.0.2.2\n192.0.2.1", SshProbe::readRecord));
  }
}
