package io.weft.mpi.data;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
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
@SuppressWarnings("IfChainToSwitch") // A switch on types generates a class at its first use.
public final class Buffers {
  /** An empty segment. */
  public static final MemorySegment NOTHING = MemorySegment.ofArray(new byte[0]);

  /** The most that is packed into one array. */
  public static final int MAX_PACKED_BYTES = Integer.MAX_VALUE - 16;

  private Buffers() {}

  /** Rejects a negative count. */
  public static void checkCount(long count) {
    if (count < 0) {
      throw new Fault(ErrorClass.COUNT, "the count " + count + " is negative");
    }
  }

  /** Checks that the items lie inside the buffer, and returns their packed size. */
  public static long check(@Nullable Object buffer, long origin, long count, TypeMap type) {
    return check(buffer, origin, count, type, false);
  }

  /** As {@link #check}, for a buffer that will be written. */
  public static long checkWritable(@Nullable Object buffer, long origin, long count, TypeMap type) {
    return check(buffer, origin, count, type, true);
  }

  private static long check(
      @Nullable Object buffer, long origin, long count, TypeMap type, boolean written) {
    checkCount(count);
    if (count == 0 || type.size() == 0) {
      return 0;
    }
    return check(buffer, buffer, origin, count, type, written);
  }

  /** Checks items that have some bytes. {@code memory} is the buffer, or its segment. */
  static long check(
      @Nullable Object buffer,
      @Nullable Object memory,
      long origin,
      long count,
      TypeMap type,
      boolean written) {
    if (memory instanceof byte[] array) {
      return checkBounds(buffer, array.length, origin, count, type);
    } else if (memory instanceof double[] array) {
      return checkBounds(buffer, (long) array.length * Double.BYTES, origin, count, type);
    } else if (memory instanceof boolean[] flags) {
      return checkBounds(buffer, flags.length, origin, count, type);
    }
    MemorySegment segment = memory instanceof MemorySegment known ? known : segment(memory);
    long bytes = checkBounds(buffer, segment.byteSize(), origin, count, type);
    if (written && segment.isReadOnly()) {
      throw new Fault(ErrorClass.BUFFER, "cannot receive into a read-only buffer");
    }
    return bytes;
  }

  private static long checkBounds(
      @Nullable Object buffer, long capacity, long origin, long count, TypeMap type) {
    try {
      long start = Math.addExact(origin, type.start(count));
      long end = Math.addExact(origin, type.end(count));
      if ((start < 0 && (origin < 0 || start < -lead(buffer))) || end > capacity) {
        throw outside(count, start, end, capacity);
      }
      return Math.multiplyExact(count, type.size());
    } catch (ArithmeticException e) {
      throw new Fault(ErrorClass.COUNT, count + " items span more than 2^63 bytes", e);
    }
  }

  private static Fault outside(long count, long start, long end, long capacity) {
    return new Fault(
        ErrorClass.BUFFER,
        "%s items need bytes %s to %s of a buffer that has %s"
            .formatted(count, start, end, capacity));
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
    copyItems(buffer, origin, type, 0, count * type.size(), packed, at, true);
  }

  /** Spreads packed bytes over checked items. The last item may get only its first elements. */
  public static void unpack(
      MemorySegment packed,
      long at,
      long bytes,
      @Nullable Object buffer,
      long origin,
      TypeMap type) {
    copyItems(buffer, origin, type, 0, bytes, packed, at, false);
  }

  /** Packs or unpacks so many bytes of checked items, after their first {@code skip}. */
  static void copyItems(
      @Nullable Object buffer,
      long origin,
      TypeMap type,
      long skip,
      long bytes,
      MemorySegment packed,
      long at,
      boolean packing) {
    if (bytes == 0) {
      return;
    }
    long count = Math.ceilDiv(skip + bytes, type.size());
    if (buffer instanceof boolean[] flags) {
      type.walk(origin, count, skip, at, at + bytes, flagCopier(flags, packed, packing));
      return;
    }
    long lead = origin + type.start(count) < 0 ? lead(buffer) : 0;
    MemorySegment items = lead > 0 ? whole(buffer) : segment(buffer);
    type.walk(
        lead + origin,
        count,
        skip,
        at,
        at + bytes,
        packing
            ? (place, to, length) -> MemorySegment.copy(items, place, packed, to, length)
            : (place, from, length) -> MemorySegment.copy(packed, from, items, place, length));
  }

  private static TypeMap.Run flagCopier(boolean[] flags, MemorySegment packed, boolean packing) {
    return (place, at, length) -> {
      for (int i = 0; i < length; i++) {
        if (packing) {
          packed.set(ValueLayout.JAVA_BOOLEAN, at + i, flags[(int) place + i]);
        } else {
          flags[(int) place + i] = packed.get(ValueLayout.JAVA_BYTE, at + i) != 0;
        }
      }
    };
  }

  /** Returns how many bytes lie before a slice in what it was cut from. */
  private static long lead(@Nullable Object buffer) {
    return buffer instanceof Buffer ? segment(buffer).address() - whole(buffer).address() : 0;
  }

  private static MemorySegment whole(@Nullable Object slice) {
    MemorySegment part = segment(slice);
    return part.isNative()
        ? DirectBuffers.around(part)
        : part.heapBase().map(Buffers::segment).orElse(part);
  }

  /** Returns the bytes from one index of the buffer to the next. */
  public static int elementBytes(@Nullable Object buffer) {
    if (buffer instanceof double[]
        || buffer instanceof long[]
        || buffer instanceof DoubleBuffer
        || buffer instanceof LongBuffer) {
      return 8;
    } else if (buffer instanceof int[]
        || buffer instanceof float[]
        || buffer instanceof IntBuffer
        || buffer instanceof FloatBuffer) {
      return 4;
    } else if (buffer instanceof short[]
        || buffer instanceof char[]
        || buffer instanceof ShortBuffer
        || buffer instanceof CharBuffer) {
      return 2;
    }
    return 1;
  }

  /** Returns all of a buffer's memory. An array of booleans has none that Java can address. */
  public static MemorySegment segment(@Nullable Object buffer) {
    if (buffer instanceof Buffer nio) {
      if (nio instanceof CharBuffer && !nio.isDirect() && !nio.hasArray()) {
        throw new Fault(ErrorClass.BUFFER, "a CharBuffer must be direct, or wrap an array");
      }
      return MemorySegment.ofBuffer(
          nio.remaining() == nio.capacity() ? nio : nio.duplicate().clear());
    } else if (buffer instanceof double[] array) {
      return MemorySegment.ofArray(array);
    } else if (buffer instanceof byte[] array) {
      return MemorySegment.ofArray(array);
    } else if (buffer instanceof int[] array) {
      return MemorySegment.ofArray(array);
    } else if (buffer instanceof long[] array) {
      return MemorySegment.ofArray(array);
    } else if (buffer instanceof float[] array) {
      return MemorySegment.ofArray(array);
    } else if (buffer instanceof short[] array) {
      return MemorySegment.ofArray(array);
    } else if (buffer instanceof char[] array) {
      return MemorySegment.ofArray(array);
    } else if (buffer instanceof MemorySegment segment) {
      return segment;
    } else if (buffer instanceof mpjbuf.Buffer packed) {
      return MemorySegment.ofArray(packed.array());
    }
    throw new Fault(
        ErrorClass.BUFFER,
        buffer == null
            ? "the buffer is null"
            : "a buffer is an array of primitives or a java.nio.Buffer, not "
                + buffer.getClass().getTypeName());
  }

  /** Returns a copy of all of a buffer, with the same origins. */
  public static Object copyOf(@Nullable Object buffer) {
    if (buffer instanceof boolean[] flags) {
      return flags.clone();
    }
    MemorySegment memory = segment(buffer);
    return allocate(memory.byteSize()).copyFrom(memory);
  }
}
