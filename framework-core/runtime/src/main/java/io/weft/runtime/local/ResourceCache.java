package io.weft.runtime.local;

import static java.util.Objects.requireNonNull;

import io.weft.internal.lifecycle.Resources;
import io.weft.spi.Keeper;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The resources that components {@linkplain Keeper keep} for one node or one peer. */
public final class ResourceCache {
  private record Key(ComponentProvider owner, Class<?> type) {
    // Written out, because the generated ones are slow until they are compiled.
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key && owner.equals(key.owner) && type.equals(key.type);
    }

    @Override
    public int hashCode() {
      return type.hashCode();
    }
  }

  /** Has its own lock, so that a slow factory blocks only the callers that want its resource. */
  private static final class Slot {
    volatile @Nullable Closeable resource;
  }

  private final Map<Key, Slot> slots = new ConcurrentHashMap<>();
  private volatile boolean closed;

  public <T extends Closeable> T keep(
      ComponentProvider owner, Class<T> type, Keeper.Factory<T> factory) throws IOException {
    Key key = new Key(owner, type);
    Slot slot = slots.computeIfAbsent(key, _ -> new Slot());
    synchronized (slot) {
      if (slot.resource == null) {
        slot.resource = factory.create();
      }
      T resource = type.cast(requireNonNull(slot.resource));
      if (closed || owner.isUnloaded() || !slot.equals(slots.get(key))) {
        slots.remove(key, slot);
        Resources.closeQuietly(resource);
        throw new IOException(
            owner.isUnloaded() ? owner.name() + " was removed" : "the node has gone");
      }
      return resource;
    }
  }

  public void discard(Closeable resource) {
    closeEach((_, slot) -> resource.equals(slot.resource));
  }

  /** Closes what the matching components keep. They may keep new things afterwards. */
  public void clear(Predicate<ComponentProvider> owners) {
    closeEach((key, _) -> owners.test(key.owner()));
  }

  private void closeEach(BiPredicate<Key, Slot> which) {
    slots.forEach(
        (key, slot) -> {
          if (which.test(key, slot) && slots.remove(key, slot)) {
            Resources.closeQuietly(slot.resource);
          }
        });
  }

  public void close() {
    closed = true;
    clear(_ -> true);
  }
}
