package io.weft.mpi.coll;

import io.weft.internal.text.Text;
import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Schedule;
import java.util.List;

/**
 * A plug-in's algorithm, with a copy of the name, version and offers that it declared when it was
 * loaded.
 */
record PluginAlgorithm(String name, int version, List<Offer> offers, Algorithm plugin)
    implements Algorithm {
  /**
   * Checks what a plug-in declares.
   *
   * @throws IllegalArgumentException with the reason why it cannot be used
   */
  static PluginAlgorithm of(Algorithm plugin) {
    if (plugin.spiVersion() < 1 || plugin.spiVersion() > SPI_VERSION) {
      throw new IllegalArgumentException(
          "it needs version %s of the SPI for collectives, and this Weft has version %s"
              .formatted(plugin.spiVersion(), SPI_VERSION));
    }
    if (!plugin.name().matches("[a-z][a-z0-9-]{0,31}")) {
      throw new IllegalArgumentException(
          "bad name \"%s\": expected a lower-case letter, then up to 31 of those, digits or hyphens"
              .formatted(plugin.name()));
    }
    if (plugin.offers().isEmpty()) {
      throw new IllegalArgumentException("it offers nothing");
    }
    return new PluginAlgorithm(
        plugin.name(), plugin.version(), List.copyOf(plugin.offers()), plugin);
  }

  @Override
  public int spiVersion() {
    return SPI_VERSION;
  }

  @Override
  public void plan(Call call, Schedule schedule) {
    try {
      plugin.plan(call, schedule);
    } catch (RuntimeException | LinkageError e) {
      throw new IllegalArgumentException(
          "the algorithm %s failed to plan a %s: %s"
              .formatted(name, call.collective(), Text.reason(e)),
          e);
    }
  }
}
