package io.weft.internal.buffer;

import io.weft.spi.Watch;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Keeps the watch of whoever waits for one direction of a link that lives in memory. */
public final class WakeupSlot {
  private final AtomicReference<@Nullable Watch> waiter = new AtomicReference<>();

  /** Has the next ring wake {@code watch}. Look at the condition after this call, not before. */
  public void arm(Watch watch) {
    if (watch.sleeping()) {
      waiter.set(watch);
    }
  }

  public boolean isArmed() {
    return waiter.get() != null;
  }

  /** Wakes the waiter, if there is one. It takes no lock that is held while a link is called. */
  public void ring() {
    Watch watch = waiter.get() == null ? null : waiter.getAndSet(null);
    if (watch != null) {
      watch.wake();
    }
  }
}
