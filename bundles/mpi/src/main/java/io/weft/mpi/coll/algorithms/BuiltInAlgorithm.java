package io.weft.mpi.coll.algorithms;

import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Offer;
import java.util.List;
import java.util.stream.Stream;

/** An algorithm that ships with Weft. */
public abstract class BuiltInAlgorithm implements Algorithm {
  /**
   * Raise it when any of them changes its messages or its offers, or the intercommunicators' do.
   */
  public static final int REVISION = 1;

  static final long KIB = 1024;
  static final long ANY_BYTES = Long.MAX_VALUE;
  static final int ANY_RANKS = Integer.MAX_VALUE;

  private final String name;
  private final List<Offer> offers;

  /** It can do every call of those collectives, with a score of 10 unless an offer says more. */
  BuiltInAlgorithm(String name, List<Collective> collectives, Offer... further) {
    this.name = name;
    this.offers =
        Stream.concat(collectives.stream().map(each -> Offer.of(each, 10)), Stream.of(further))
            .toList();
  }

  /** Returns all of them. Of two with the same score, the earlier wins. */
  public static List<Algorithm> all() {
    return List.of(
        new Direct(),
        new Binomial(),
        new RecursiveDoubling(),
        new Bruck(),
        new Ring(),
        new Hierarchical());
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
