package io.weft.cli.forward;

import io.weft.Node;
import java.util.function.Consumer;

/** Joins each caller at an entrance to a new connection to one target. */
public final class Forwarder {
  private Forwarder() {}

  /** Serves callers until the entrance is closed. */
  public static void serve(Entrance entrance, Node node, Target target, Consumer<String> sink)
      throws InterruptedException {
    FailureLog log = new FailureLog(sink);
    Sessions sessions = new Sessions(Sessions.LIMIT, log);
    entrance.serve(
        log,
        caller ->
            sessions.start(
                caller,
                () -> target.carry(caller, node, target.connect(node)),
                _ -> caller.abort()));
  }
}
