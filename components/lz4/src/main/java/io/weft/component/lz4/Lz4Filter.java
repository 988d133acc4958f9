package io.weft.component.lz4;

import io.weft.spi.Component;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import io.weft.spi.Trait;
import io.weft.support.compress.CompressingLink;
import java.io.IOException;

/** The {@code lz4} layer: fast compression that sends incompressible data unchanged. */
public final class Lz4Filter implements Component {
  private static final Descriptor DESCRIPTOR =
      Descriptor.of(
              SPI_VERSION,
              Descriptor.Kind.FILTER,
              "lz4",
              "Fast compression that steps aside for data that does not shrink.")
          .withWireVersion(CompressingLink.WIRE_VERSION)
          .withTraits(Trait.PROMPT);

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Link open(Setup setup, Deadline deadline) throws IOException {
    return new CompressingLink(setup.below(deadline), Lz4Codec.fastest());
  }
}
