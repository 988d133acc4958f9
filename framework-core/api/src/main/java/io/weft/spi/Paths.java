package io.weft.spi;

import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;

/**
 * Supplies successive links to a layer that {@linkplain Trait#MOVES moves} its stream between
 * network paths. The runtime races the stacks that the rules allow below that layer, and keeps
 * looking for a direct path while the current one is relayed or proxied. Every link leads to the
 * same process, and has carried full-sized packets both ways. It is thread-safe.
 */
public interface Paths extends Closeable {
  /**
   * Waits for the link to use in place of all earlier ones. The caller must close it. The other end
   * gets the same links in the same order, but either end may miss some.
   *
   * @throws IOException with the reason, once the other end is known to be gone
   */
  Link next() throws IOException;

  /**
   * Says that a link has broken or fallen silent, so that another is sought; or that it has
   * recovered. A report of any but the latest link is ignored.
   */
  void report(Link link, boolean working);

  /** Returns why the last search found nothing, if it did not. */
  Optional<String> obstacle();

  /** Ends the search for good. The other end finds out when it next needs a link. */
  @Override
  void close();
}
