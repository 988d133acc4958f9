package io.weft.component.rdma;

import io.weft.internal.fabric.RdmaAdapters;
import io.weft.spi.Attribute;
import io.weft.spi.Descriptor;
import io.weft.spi.Host;
import io.weft.spi.Values;
import io.weft.support.fabric.Fabric;
import io.weft.support.fabric.FabricDriver;
import io.weft.support.fabric.Via;
import java.util.Optional;

/** The {@code rdma} driver. Each link is a reliable-connected queue pair on InfiniBand or RoCE. */
final class RdmaDriver extends FabricDriver {
  /** At 200 Gbit/s this is 20 µs of bytes, and several round trips. */
  private static final int DATA_RING_BYTES = 512 << 10;

  private static final Descriptor DESCRIPTOR =
      declare("rdma", "InfiniBand and RoCE through libibverbs.")
          .withSetting(
              Attribute.of(
                  "device",
                  "The adapter or port to use; by speed, NUMA node and rank if not given.",
                  "a name such as mlx5_0 or mlx5_0:1",
                  name -> name.matches("[\\w.-]+(:\\d+)?")))
          .withSetting(
              Attribute.number("gid", "The GID's index; chosen by its type if not given.", 0, 255));

  RdmaDriver() {
    super(DATA_RING_BYTES);
  }

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Optional<String> whyUnavailable() {
    Optional<String> absent = Verbs.LIBRARY.whyAbsent();
    return absent.isEmpty() && RdmaAdapters.names().isEmpty()
        ? Optional.of("this host has no InfiniBand or RoCE adapter")
        : absent;
  }

  @Override
  protected Fabric openFabric(Host host) {
    return new RdmaFabric(host);
  }

  @Override
  protected Via via(Values attributes) {
    return Via.FABRIC;
  }
}
