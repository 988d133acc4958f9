package io.weft.mpi.coll.algorithms;

import io.weft.mpi.spi.Algorithm;
import java.util.List;

/** The list of algorithms that ship with Weft. */
public final class BuiltInAlgorithms {
  /**
   * Raise it when any of them changes its messages or its offers, or the intercommunicators' do.
   */
  public static final int REVISION = 1;

  private BuiltInAlgorithms() {}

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
}
