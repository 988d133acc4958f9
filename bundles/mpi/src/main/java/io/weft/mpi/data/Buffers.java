package io.weft.mpi.data;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.ref.WeakReference;
import java.nio.Buffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Turns a program's buffer into contiguous bytes and back. A buffer is an array of any primitive, a
 * {@link Buffer}, whose position and limit are ignored, or a {@link MemorySegment}. An
 * <i>origin</i> is the place of the first item in it, in bytes. A datatype may reach back from a
 * slice into the array, or the one of {@link DirectBuffers}, that it was cut from.
 */
public final class Buffers {
  /** An empty segment. */
  public static final MemorySegment NOTHING = MemorySegment.ofArray(new byte[0]);

  /** The most that is packed into one array. */
  public static final int MAX_PACKED_BYTES = Integer.MAX_VALUE - 16;

  /** Views of recent buffers, so that a loop allocates nothing. A race only costs a new view. */
  private static final @Nullable View[] RECENT = new View[8];

  private static int nextView;

  private record View(WeakReference<Object> buffer, WeakReference<MemorySegment> segment) {}

  private Buffers() {}

  /** Rejects a negative count. */
  public static void checkCount(long count) {
    if (count < 0) {
      throw new Fault(ErrorClass.COUNT, "the count " + count + " is negative");
    }
  }

  /** Checks that the items lie inside the buffer, and returns their packed size. */
  public static long check(@Nullable Object buffer, long origin, long count, TypeMap type) {
    checkCount(count);
    if (count == 0 || type.size() == 0) {
      return 0;
    }
    long capacity = buffer instanceof boolean[] flags ? flags.length : segment(buffer).byteSize();
    try {
      long start = Math.addExact(origin, type.start(count));
      long end = Math.addExact(origin, type.end(count));
      if ((start < 0 && (origin < 0 || start < -lead(buffer))) || end > capacity) {
        throw new Fault(
            ErrorClass.BUFFER,
            "%s items need bytes %s to %s of a buffer that has %s"
                .formatted(count, start, end, capacity));
      }
      return Math.multiplyExact(count, type.size());
    } catch (ArithmeticException e) {
      throw new Fault(ErrorClass.COUNT, count + " items span more than 2^63 bytes", e);
    }
  }

  /** As {@link #check}, for a buffer that will be written. */
  public static long checkWritable(@Nullable Object buffer, long origin, long count, TypeMap type) {
    long bytes = check(buffer, origin, count, type);
    if (bytes > 0 && buffer instanceof Buffer nio && nio.isReadOnly()) {
      throw new Fault(ErrorClass.BUFFER, "cannot receive into a read-only buffer");
    }
    return bytes;
  }

  /**
   * Returns the buffer's memory if the items are their own packed form there, from {@code origin +
   * type.start()} on; or null if they have to be packed.
   */
  public static @Nullable MemorySegment inPlace(@Nullable Object buffer, long count, TypeMap type) {
    if (count == 0 || type.size() == 0) {
      return NOTHING;
    }
    return type.isContiguous(count) && type.start() >= 0 && !(buffer instanceof boolean[])
        ? segment(buffer)
        : null;
  }

  /** Returns new heap memory for packed data. */
  public static MemorySegment allocate(long bytes) {
    return bytes <= MAX_PACKED_BYTES
        ? MemorySegment.ofArray(new byte[(int) bytes])
        : MemorySegment.ofArray(new long[packedWords(bytes)]).asSlice(0, bytes);
  }

  private static int packedWords(long bytes) {
    if (bytes / Long.BYTES >= MAX_PACKED_BYTES) {
      throw new Fault(ErrorClass.NO_MEM, "cannot pack " + bytes + " bytes; the limit is 16 GiB");
    }
    return (int) Math.ceilDiv(bytes, Long.BYTES);
  }

  /** Copies checked items to {@code packed}, from {@code at} on. */
  public static void pack(
      @Nullable Object buffer,
      long origin,
      long count,
      TypeMap type,
      MemorySegment packed,
      long at) {
    long bytes = count * type.size();
    if (bytes == 0) {
      return;
    }
    if (buffer instanceof boolean[] flags) {
      type.walk(
          origin,
          count,
          at,
          at + bytes,
          (place, to, length) -> {
            for (int i = 0; i < length; i++) {
              packed.set(ValueLayout.JAVA_BOOLEAN, to + i, flags[(int) place + i]);
            }
          });
      return;
    }
    long lead = origin + type.start(count) < 0 ? lead(buffer) : 0;
    MemorySegment items = lead > 0 ? whole(buffer) : segment(buffer);
    if (type.isContiguous(count)) {
      MemorySegment.copy(items, lead + origin + type.start(), packed, at, bytes);
    } else {
      type.walk(
          lead + origin,
          count,
          at,
          at + bytes,
          (place, to, length) -> MemorySegment.copy(items, place, packed, to, length));
    }
  }

  /** Spreads packed bytes over checked items. The last item may get only its first elements. */
  public static void unpack(
      MemorySegment packed,
      long at,
      long bytes,
      @Nullable Object buffer,
      long origin,
      TypeMap type) {
    if (bytes == 0) {
      return;
    }
    long count = Math.ceilDiv(bytes, type.size());
    if (buffer instanceof boolean[] flags) {
      type.walk(
          origin,
          count,
          at,
          at + bytes,
          (place, from, length) -> {
            for (int i = 0; i < length; i++) {
              flags[(int) place + i] = packed.get(ValueLayout.JAVA_BYTE, from + i) != 0;
            }
          });
      return;
    }
    long lead = origin + type.start(count) < 0 ? lead(buffer) : 0;
    MemorySegment items = lead > 0 ? whole(buffer) : segment(buffer);
    if (type.isContiguous(count)) {
      MemorySegment.copy(packed, at, items, lead + origin + type.start(), bytes);
    } else {
      type.walk(
          lead + origin,
          count,
          at,
          at + bytes,
          (place, from, length) -> MemorySegment.copy(packed, from, items, place, length));
    }
  }

  /** Returns how many bytes lie before a slice in what it was cut from. */
  private static long lead(@Nullable Object buffer) {
    return buffer instanceof Buffer ? segment(buffer).address() - whole(buffer).address() : 0;
  }

  private static MemorySegment whole(@Nullable Object slice) {
    MemorySegment part = segment(slice);
    return part.isNative()
        ? DirectBuffers.around(part)
        : part.heapBase().map(Buffers::view).orElse(part);
  }

  /** Returns the bytes from one index of the buffer to the next. */
  public static int elementBytes(@Nullable Object buffer) {
    return switch (buffer) {
      case long[] _, double[] _, LongBuffer _, DoubleBuffer _ -> 8;
      case int[] _, float[] _, IntBuffer _, FloatBuffer _ -> 4;
      case short[] _, char[] _, ShortBuffer _, CharBuffer _ -> 2;
      case null, default -> 1;
    };
  }

  /** Returns all of a buffer's memory. An array of booleans has none that Java can address. */
  public static MemorySegment segment(@Nullable Object buffer) {
    if (buffer == null) {
      throw new Fault(ErrorClass.BUFFER, "the buffer is null");
    }
    for (View view : RECENT) {
      MemorySegment segment;
      if (view != null && view.buffer.refersTo(buffer) && (segment = view.segment.get()) != null) {
        return segment;
      }
    }
    MemorySegment segment = view(buffer);
    RECENT[nextView++ & (RECENT.length - 1)] =
        new View(new WeakReference<>(buffer), new WeakReference<>(segment));
    return segment;
  }

  private static MemorySegment view(Object buffer) {
    return switch (buffer) {
      case byte[] array -> MemorySegment.ofArray(array);
      case char[] array -> MemorySegment.ofArray(array);
      case short[] array -> MemorySegment.ofArray(array);
      case int[] array -> MemorySegment.ofArray(array);
      case long[] array -> MemorySegment.ofArray(array);
      case float[] array -> MemorySegment.ofArray(array);
      case double[] array -> MemorySegment.ofArray(array);
      case CharBuffer text when !text.isDirect() && !text.hasArray() ->
          throw new Fault(ErrorClass.BUFFER, "a CharBuffer must be direct, or wrap an array");
      case Buffer nio -> MemorySegment.ofBuffer(nio.duplicate().clear());
      case MemorySegment segment -> segment;
      case mpjbuf.Buffer packed -> MemorySegment.ofArray(packed.array());
      default ->
          throw new Fault(
              ErrorClass.BUFFER,
              "a buffer is an array of primitives or a java.nio.Buffer, not "
                  + buffer.getClass().getTypeName());
    };
  }
}
