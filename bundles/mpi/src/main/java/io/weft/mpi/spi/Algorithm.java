package io.weft.mpi.spi;

import java.util.List;

/**
 * A way to do collective operations. A plug-in bundle registers one as an OSGi service.
 *
 * <p>A communicator uses it only if all of its ranks have it, with the same name, version and
 * offers. One instance serves many threads.
 */
public interface Algorithm {
  /** The version of this package. It grows when something is added. */
  int SPI_VERSION = 1;

  /** Returns {@link #SPI_VERSION} as it was compiled in, so that an older Weft can refuse it. */
  int spiVersion();

  /** Returns its name: a lower-case letter, then up to 31 of those, digits or hyphens. */
  String name();

  /** Returns a number that must change whenever its messages do. */
  default int version() {
    return 1;
  }

  /** Returns what it can do. Tuning changes the scores, but never applies it to another call. */
  List<Offer> offers();

  /**
   * Writes one rank's steps for a call that one of its offers fits. They must depend on the call
   * alone, because they are kept and replayed for equal calls.
   */
  void plan(Call call, Schedule schedule);
}
