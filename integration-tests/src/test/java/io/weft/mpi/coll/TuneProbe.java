package io.weft.mpi.coll;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;

/** Reads the scores of collectives. */
public final class TuneProbe {
  private TuneProbe() {}

  public static void read(String text) throws ConfigException {
    TuningRule.parseAll("the input", text).forEach(tune -> assertTrue(tune.score() >= 0));
  }
}
