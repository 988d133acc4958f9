package io.weft.spi;

import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;

/**
 * The links, one after another, below a layer that {@linkplain Trait#MOVES moves} its stream. The
 * runtime races the stacks that the rules allow there, and goes on looking while the winner passes
 * through a third party. Every link leads to the same process, and has carried full-sized packets
 * both ways. It is safe for many threads.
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
