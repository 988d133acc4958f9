package io.weft.runtime.local;

import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import java.time.Duration;
import java.util.Optional;

/** A loaded {@link Component}, with its descriptor and the bundle that provides it. */
public final class ComponentProvider {
  private static final Duration RECHECK = Duration.ofSeconds(1);

  /** The pause between checks grows with the failure's age, so a lasting one is seldom checked. */
  private static final int AGE_PER_PAUSE = 8;

  public final Component component;
  public final Descriptor descriptor;
  public final String bundle;
  private final long loadedNanos = System.nanoTime();
  private volatile Optional<String> whyUnusable;
  private volatile Deadline nextCheck = Deadline.after(RECHECK);
  private volatile boolean unloaded;

  public ComponentProvider(Component component, String bundle) {
    this.component = component;
    this.descriptor = component.descriptor();
    this.bundle = bundle;
    this.whyUnusable = check();
  }

  /** Asks a component that could not work again, since the cause may have been a shortage. */
  Optional<String> whyUnusable() {
    if (whyUnusable.isPresent() && nextCheck.expired()) {
      nextCheck =
          Deadline.after(RECHECK.plusNanos((System.nanoTime() - loadedNanos) / AGE_PER_PAUSE));
      whyUnusable = check();
    }
    return whyUnusable;
  }

  private Optional<String> check() {
    return descriptor.spiVersion() <= Component.SPI_VERSION
        ? component.whyUnavailable()
        : Optional.of(
            "it needs version %s of the SPI and this Weft has version %s; upgrade Weft"
                .formatted(descriptor.spiVersion(), Component.SPI_VERSION));
  }

  public String name() {
    return descriptor.name();
  }

  public boolean has(Trait trait) {
    return descriptor.has(trait);
  }

  public boolean isUnloaded() {
    return unloaded;
  }

  void markUnloaded() {
    unloaded = true;
  }
}
