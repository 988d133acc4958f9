package io.weft.support.fabric;

import io.weft.spi.Attribute;
import io.weft.spi.Descriptor;
import io.weft.spi.Quantities;
import io.weft.spi.Values;

/** The settings that bound what one node takes of one fabric. */
record FabricLimits(long memoryBytes, int endpoints, int workers) {
  static final Attribute MEMORY =
      Attribute.size(
              "memory", "The most that a node's rings and the library pin together.", "128k", "64g")
          .withDefault("512m");

  static final Attribute ENDPOINTS =
      Attribute.number("endpoints", "The most connections of a node on this fabric.", 1, 1_000_000)
          .withDefault("1024");

  static final Attribute WORKERS =
      Attribute.number(
              "workers", "How many of the library's workers the connections share.", 1, 1024)
          .withDefault("4");

  /** A driver that never shares its workers has no setting for them. */
  static FabricLimits of(Descriptor driver, Values settings) {
    return new FabricLimits(
        Quantities.size(settings.text(MEMORY.name())),
        Integer.parseInt(settings.text(ENDPOINTS.name())),
        driver.settings().contains(WORKERS) ? Integer.parseInt(settings.text(WORKERS.name())) : 1);
  }
}
