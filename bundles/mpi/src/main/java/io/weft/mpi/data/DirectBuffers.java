package io.weft.mpi.data;

import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;

/** Makes direct buffers, and finds the one that a slice was cut from, which Java does not tell. */
public final class DirectBuffers {
  private static final NavigableMap<Long, Known> BY_ADDRESS = new ConcurrentSkipListMap<>();
  private static final ReferenceQueue<ByteBuffer> GONE = new ReferenceQueue<>();

  /** It is cleared before its memory is reused, and not while a slice of it lives. */
  private static final class Known extends WeakReference<ByteBuffer> {
    final long address;

    Known(ByteBuffer buffer) {
      super(buffer, GONE);
      address = MemorySegment.ofBuffer(buffer).address();
    }
  }

  private DirectBuffers() {}

  public static ByteBuffer allocate(int capacity) {
    for (Reference<?> gone; (gone = GONE.poll()) != null; ) {
      BY_ADDRESS.remove(((Known) gone).address, gone);
    }
    ByteBuffer buffer = ByteBuffer.allocateDirect(capacity);
    Known known = new Known(buffer);
    BY_ADDRESS.put(known.address, known);
    return buffer;
  }

  /** Returns all of the buffer that holds this native memory, or else just that memory. */
  static MemorySegment around(MemorySegment part) {
    for (Known known : BY_ADDRESS.headMap(part.address(), true).descendingMap().values()) {
      ByteBuffer buffer = known.get();
      if (buffer != null) {
        return part.address() + part.byteSize() <= known.address + buffer.capacity()
            ? MemorySegment.ofBuffer(buffer.duplicate().clear())
            : part;
      }
    }
    return part;
  }
}
