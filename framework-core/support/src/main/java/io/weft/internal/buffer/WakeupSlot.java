package io.weft.internal.buffer;

import io.weft.spi.Watch;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Holds the {@link Watch} of the thread that waits for one direction of an in-memory link. */
public final class WakeupSlot {
  private final AtomicReference<@Nullable Watch> waiter = new AtomicReference<>();

  /** Makes the next {@link #ring} wake {@code watch}. Check the condition after this call. */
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
