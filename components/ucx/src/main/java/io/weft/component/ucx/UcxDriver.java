package io.weft.component.ucx;

import io.weft.spi.Descriptor;
import io.weft.spi.Host;
import io.weft.spi.Values;
import io.weft.support.fabric.Fabric;
import io.weft.support.fabric.FabricDriver;
import io.weft.support.fabric.Via;
import java.util.Optional;

/** The {@code ucx} driver. Its links share a few UCP workers, which exchange tagged messages. */
final class UcxDriver extends FabricDriver {
  private static final int DATA_RING_BYTES = 1 << 20;

  private static final Descriptor DESCRIPTOR =
      declare("ucx", "InfiniBand, RoCE and others through UCX.")
          .withAttribute(Via.ATTRIBUTE)
          .withSetting(WORKERS);

  UcxDriver() {
    super(DATA_RING_BYTES);
  }

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Optional<String> whyUnavailable() {
    return Ucp.LIBRARY.whyAbsent();
  }

  @Override
  protected Fabric openFabric(Host host) {
    return new UcxFabric(host);
  }

  @Override
  protected Via via(Values attributes) {
    return Via.of(attributes);
  }
}
