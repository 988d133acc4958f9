package io.weft.spi;

import io.weft.Finding;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * One layer of an assembly. A bundle registers it as an OSGi service. One instance serves every
 * node and connection of the process, from many threads, so state belongs in the link, in {@link
 * Host#keep} or in {@link Peer#keep}.
 */
public interface Component {
  /**
   * The version of this SPI. The compiler copies the constant into a component's classes, which
   * lets the runtime refuse a component that was built for a later one.
   */
  int SPI_VERSION = 1;

  /** Returns the declaration from which validation and help are made. It never changes. */
  Descriptor descriptor();

  /**
   * Returns why this component cannot work on this machine, or nothing if it can. After a reason,
   * the runtime asks again when it needs the component, at most once a second.
   */
  default Optional<String> whyUnavailable() {
    return Optional.empty();
  }

  /**
   * Tries what this component needs on this host, for {@code weft doctor}. The host has not joined,
   * and may be unable to reach its rendezvous.
   *
   * @throws IOException to report a problem; its message names the cause and the fix
   */
  default List<Finding> examine(Host host, Deadline deadline) throws IOException {
    return List.of();
  }

  /**
   * Opens this layer. It runs on both ends at once and may block until the deadline. If the attempt
   * is given up, its thread is interrupted and {@link Setup#receive} fails.
   *
   * @throws IOException if the layer cannot be opened. Its message is shown at both ends as the
   *     reason why the assembly lost. All that the setup owns is then closed.
   */
  Link open(Setup setup, Deadline deadline) throws IOException;
}
