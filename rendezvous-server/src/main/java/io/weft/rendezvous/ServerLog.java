package io.weft.rendezvous;

import io.weft.internal.log.Log;

/** The server's log. Any line may quote a client, so each is made printable. */
final class ServerLog {
  static final Log LOG = Log.sanitizing("io.weft.rendezvous");

  private ServerLog() {}
}
