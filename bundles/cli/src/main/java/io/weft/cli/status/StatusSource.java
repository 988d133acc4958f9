package io.weft.cli.status;

import io.weft.rendezvous.GridView;
import java.util.Optional;

/** What a status server tells about. Several threads call it. */
public interface StatusSource {
  /** Returns what to call it. */
  String name();

  /** Returns why it cannot do its job, if so. */
  Optional<String> problem() throws InterruptedException;

  /** Returns the grid as it sees it. */
  GridView view() throws InterruptedException;

  /** Adds the metrics that are its own, and not the grid's. */
  void addMetrics(Metrics out);
}
