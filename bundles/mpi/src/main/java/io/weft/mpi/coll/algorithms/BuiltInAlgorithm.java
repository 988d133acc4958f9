package io.weft.mpi.coll.algorithms;

import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Offer;
import java.util.List;
import java.util.stream.Stream;

/** An algorithm that ships with Weft. */
abstract class BuiltInAlgorithm implements Algorithm {
  static final long KIB = 1024;
  static final long ANY_BYTES = Long.MAX_VALUE;
  static final int ANY_RANKS = Integer.MAX_VALUE;

  private final String name;
  private final List<Offer> offers;

  /** Offers every call of {@code collectives} with a score of 10, and adds the further offers. */
  BuiltInAlgorithm(String name, List<Collective> collectives, Offer... further) {
    this.name = name;
    this.offers =
        Stream.concat(collectives.stream().map(each -> Offer.of(each, 10)), Stream.of(further))
            .toList();
  }

  @Override
  public final int spiVersion() {
    return SPI_VERSION;
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final List<Offer> offers() {
    return offers;
  }

  final IllegalArgumentException notOffered(Call call) {
    return new IllegalArgumentException(name + " does not offer " + call.collective());
  }
}
