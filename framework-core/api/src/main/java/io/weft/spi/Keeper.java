package io.weft.spi;

import java.io.Closeable;
import java.io.IOException;

/**
 * Stores the resources that a component shares between connections, such as listening sockets,
 * logins and pools.
 */
public interface Keeper {
  /** Makes a shared resource. */
  @FunctionalInterface
  interface Factory<T> {
    /** Returns a new resource. */
    T create() throws IOException;
  }

  /**
   * Returns this component's resource of that type, made on first use. It is closed when its keeper
   * goes away or the component is unloaded, possibly before the last link that came from it.
   */
  <T extends Closeable> T keep(Class<T> type, Factory<T> factory) throws IOException;

  /** Closes a kept resource that is no more use, so that the next {@link #keep} makes a new one. */
  void discard(Closeable resource);
}
