package io.weft.runtime;

import io.weft.ConfigException;
import io.weft.internal.log.Log;
import io.weft.runtime.local.LocalNode;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;
import java.util.Optional;

/**
 * Has a node's ticket file taken up when it is replaced, its expiry announced, and lists stored.
 */
final class TicketFileWatcher implements Keyring.Listener {
  private static final Log LOG = Log.named("io.weft");
  private final LocalNode local;
  private final Thread thread;

  TicketFileWatcher(LocalNode local) {
    this.local = local;
    thread = Thread.ofVirtual().name("weft-ticket").unstarted(() -> local.keyring().watch(this));
  }

  /** The first look is this thread's, so that even a short command gives its warning. */
  void start() {
    local.keyring().poll(this);
    thread.start();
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
    thread.interrupt();
    local.keyring().storeNewLists().ifPresent(this::warn);
  }
}
