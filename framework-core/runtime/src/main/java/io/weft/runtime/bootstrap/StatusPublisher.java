package io.weft.runtime.bootstrap;

import io.weft.RendezvousStatus;
import io.weft.RendezvousStatus.State;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import java.io.Closeable;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Holds the state of the connection to the rendezvous, and tells observers of each change. */
public final class StatusPublisher {
  private static final Log LOG = Log.named("io.weft");

  private final RendezvousDialer dialer;

  /** They are called under this lock, so that each sees the changes in order. */
  private final List<Consumer<RendezvousStatus>> observers = new CopyOnWriteArrayList<>();

  private volatile RendezvousStatus status;

  StatusPublisher(RendezvousDialer dialer) {
    this.dialer = dialer;
    status =
        new RendezvousStatus(State.RECONNECTING, "", "", Instant.now(), Optional.empty(), false);
  }

  public RendezvousStatus current() {
    return status;
  }

  public synchronized Closeable observe(Consumer<RendezvousStatus> observer) {
    observer.accept(status);
    observers.add(observer);
    return () -> observers.remove(observer);
  }

  synchronized void set(State state, Optional<String> problem, boolean loginRefused) {
    RendezvousStatus next =
        new RendezvousStatus(
            state,
            Text.hostPort(dialer.server()),
            dialer.stack().toString(),
            state == status.state() ? status.since() : Instant.now(),
            problem,
            loginRefused);
    if (next.equals(status)) {
      return;
    }
    status = next;
    for (Consumer<RendezvousStatus> observer : observers) {
      try {
        observer.accept(next);
      } catch (RuntimeException e) {
        LOG.error("an observer of the rendezvous failed", e);
      }
    }
  }
}
