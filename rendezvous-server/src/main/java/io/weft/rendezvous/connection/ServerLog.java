package io.weft.rendezvous.connection;

import io.weft.internal.log.Log;

/** The server's log. Any line may quote a client, so each is made printable. */
public final class ServerLog {
  public static final Log LOG = Log.sanitizing("io.weft.rendezvous");

  private ServerLog() {}
}
