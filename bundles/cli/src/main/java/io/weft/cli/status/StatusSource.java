package io.weft.cli.status;

import io.weft.rendezvous.GridView;
import java.util.Optional;

/** The node or rendezvous that a status server reports on. Several threads call it. */
public interface StatusSource {
  /** Returns the name that the page shows. */
  String name();

  /** Returns why it is unhealthy, if it is. */
  Optional<String> problem() throws InterruptedException;

  /** Returns its view of the grid. */
  GridView view() throws InterruptedException;

  /** Adds the metrics that are its own, and not the grid's. */
  void addMetrics(Metrics out);
}
