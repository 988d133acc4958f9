package io.weft.rendezvous;

import io.weft.internal.log.BoundedLog;
import io.weft.internal.text.Text;
import java.lang.System.Logger.Level;

/** The rendezvous's log. Any line may quote a client, so each is made printable. */
final class Log {
  private static final System.Logger LOGGER = BoundedLog.named("io.weft.rendezvous");

  final ServerAudit audit;
  private final Level eventLevel;

  Log(Level eventLevel) {
    this(eventLevel, ServerAudit.NONE);
  }

  Log(Level eventLevel, ServerAudit audit) {
    this.audit = audit;
    this.eventLevel = eventLevel;
  }

  /** Logs a join, a leave or a refusal. */
  void event(String line) {
    log(eventLevel, line);
  }

  static void debug(String line) {
    log(Level.DEBUG, line);
  }

  static void warning(String line) {
    log(Level.WARNING, line);
  }

  private static void log(Level level, String line) {
    LOGGER.log(level, () -> Text.printable(line));
  }
}
