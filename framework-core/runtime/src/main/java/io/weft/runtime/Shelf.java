package io.weft.runtime;

import io.weft.spi.Keeper;
import io.weft.support.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** What components {@linkplain Keeper keep} with one node or one peer. */
final class Shelf {
  private record Kept(Provider owner, Closeable resource) {}

  // Guarded by this.
  private final Map<Class<?>, Kept> kept = new HashMap<>();
  private boolean closed;

  synchronized <T extends Closeable> T keep(
      Provider owner, Class<T> type, Keeper.Factory<T> factory) throws IOException {
    if (closed || owner.unloaded) {
      throw new IOException(closed ? "the node is gone" : owner.name() + " was unloaded");
    }
    Kept entry = kept.get(type);
    if (entry == null) {
      entry = new Kept(owner, factory.create());
      kept.put(type, entry);
    }
    return type.cast(entry.resource());
  }

  /** Closes what the matching components keep. They may keep new things afterwards. */
  void clear(Predicate<Provider> owners) {
    List<Kept> ending;
    synchronized (this) {
      ending = kept.values().stream().filter(entry -> owners.test(entry.owner())).toList();
      kept.values().removeAll(ending);
    }
    ending.forEach(entry -> Resources.closeQuietly(entry.resource()));
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    clear(_ -> true);
  }
}
