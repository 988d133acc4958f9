package io.weft.component.ofi;

import io.weft.spi.Attribute;
import io.weft.spi.Descriptor;
import io.weft.spi.Host;
import io.weft.spi.Values;
import io.weft.support.fabric.Fabric;
import io.weft.support.fabric.FabricDriver;
import io.weft.support.fabric.Via;
import java.util.Optional;

/**
 * The {@code ofi} driver. Its links exchange tagged messages between reliable datagram endpoints of
 * libfabric.
 */
final class OfiDriver extends FabricDriver {
  private static final int DATA_RING_BYTES = 1 << 20;

  private static final Descriptor DESCRIPTOR =
      declare("ofi", "Slingshot, EFA, Omni-Path and others through libfabric.")
          .withAttribute(
              Attribute.choice(
                      Via.ATTRIBUTE.name(),
                      "What the library may use: what it finds best, or only fabric hardware or TCP.",
                      "any",
                      "fabric",
                      "tcp")
                  .withDefault("any")
                  .withWithdrawnValue(
                      "shm",
                      "libfabric's shm provider can hang; use the driver shm, which is faster"))
          .withSetting(WORKERS)
          .withSetting(
              Attribute.of(
                  "device",
                  "The domain to use; by speed, NUMA node and rank if not given.",
                  "a domain that fi_info lists, such as cxi0",
                  name -> name.matches("[\\w.:-]+")));

  OfiDriver() {
    super(DATA_RING_BYTES);
  }

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Optional<String> whyUnavailable() {
    return Libfabric.LIBRARY.whyAbsent();
  }

  @Override
  protected Fabric openFabric(Host host) {
    return new OfiFabric(host);
  }

  @Override
  protected Via via(Values attributes) {
    return Via.of(attributes);
  }
}
