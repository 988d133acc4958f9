package io.weft.runtime;

import io.weft.ConfigException;
import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.log.Log;
import io.weft.runtime.local.LocalNode;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;
import java.util.Optional;

/**
 * Reloads a node's ticket file when it is replaced, warns of its expiry, and stores revocation
 * lists.
 */
final class TicketFileWatcher implements Keyring.Listener {
  private static final Log LOG = Log.named("io.weft");
  private final LocalNode local;
  private final PeriodicTask task;

  TicketFileWatcher(LocalNode local) {
    this.local = local;
    task = PeriodicTask.usingFiles(Keyring.POLL_INTERVAL, () -> local.keyring().poll(this));
  }

  /**
   * Checks the ticket once on the caller's thread, so that even a short command gives its warning.
   */
  void start() {
    local.keyring().poll(this);
    task.start();
  }

  @Override
  public void check(Ticket replacement) throws ConfigException {
    replacement.chooseName(Optional.of(local.name().toString()));
  }

  @Override
  public void renewed(String news) {
    LOG.info(local.name() + " is " + news);
  }

  @Override
  public void warn(String warning) {
    LOG.warn(warning);
  }

  void close() {
    task.cancel();
    local.keyring().storeNewLists().ifPresent(this::warn);
  }
}
