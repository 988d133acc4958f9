package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The values that a program has cached on one object. Each is a copy, if it can be serialized. */
final class AttributeCache {
  /** The keys of one kind of object. */
  static final class Keys {
    /** No two kinds share a number, and the lowest numbers are predefined. */
    private static final AtomicInteger NEXT = new AtomicInteger(16);

    private final Set<Integer> live = ConcurrentHashMap.newKeySet();

    int create() {
      int key = NEXT.getAndIncrement();
      live.add(key);
      return key;
    }

    void free(int key) {
      live.remove(checked(key));
    }

    private int checked(int key) {
      if (!live.contains(key)) {
        throw new Fault(
            ErrorClass.KEYVAL,
            key
                + " is not a key that createKeyval made for this kind of object, or it has been freed");
      }
      return key;
    }
  }

  private final Keys keys;
  private final Map<Integer, Object> values = new ConcurrentHashMap<>();

  AttributeCache(Keys keys) {
    this.keys = keys;
  }

  void set(int key, @Nullable Object value) {
    values.compute(keys.checked(key), (_, _) -> ObjectCodec.copy(value));
  }

  @Nullable Object get(int key) {
    return ObjectCodec.copy(values.get(usable(key)));
  }

  void delete(int key) {
    values.remove(usable(key));
  }

  /** A key that has been freed lasts as long as it has a value. */
  private int usable(int key) {
    return values.containsKey(key) ? key : keys.checked(key);
  }

  void copyFrom(AttributeCache other) {
    values.putAll(other.values);
  }
}
