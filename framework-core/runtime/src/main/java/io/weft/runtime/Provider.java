package io.weft.runtime;

import io.weft.spi.Component;
import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import java.util.Optional;

/** One registered {@link Component} service. */
final class Provider {
  final Component component;
  final Descriptor descriptor;
  final String bundle;
  final Optional<String> whyUnusable;
  private volatile boolean unloaded;

  Provider(Component component, String bundle) {
    this.component = component;
    this.descriptor = component.descriptor();
    this.bundle = bundle;
    this.whyUnusable =
        descriptor.spiVersion() <= Component.SPI_VERSION
            ? component.whyUnavailable()
            : Optional.of(
                "it needs version %d of the SPI and this Weft has version %d; upgrade Weft"
                    .formatted(descriptor.spiVersion(), Component.SPI_VERSION));
  }

  String name() {
    return descriptor.name();
  }

  boolean has(Trait trait) {
    return descriptor.has(trait);
  }

  boolean isUnloaded() {
    return unloaded;
  }

  void markUnloaded() {
    unloaded = true;
  }
}
