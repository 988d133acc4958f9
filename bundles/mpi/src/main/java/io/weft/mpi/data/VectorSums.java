package io.weft.mpi.data;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.function.IntConsumer;

/**
 * Adds long vectors a block at a time. The compiler turns a loop over two arrays into vector
 * instructions, but not one over two segments, which might overlap. The copies stay in the cache.
 */
final class VectorSums {
  private static final int BLOCK_BYTES = 4096;
  private static final int MIN_BYTES = 128;
  private static final ThreadLocal<VectorSums> SCRATCH = ThreadLocal.withInitial(VectorSums::new);

  private final double[][] doubles = new double[2][BLOCK_BYTES / Double.BYTES];
  private final float[][] floats = new float[2][BLOCK_BYTES / Float.BYTES];
  private final long[][] longs = new long[2][BLOCK_BYTES / Long.BYTES];
  private final int[][] ints = new int[2][BLOCK_BYTES / Integer.BYTES];
  private final Map<ElementType, Scratch> scratches =
      Map.of(
          ElementType.DOUBLE, new Scratch(doubles, count -> add(doubles[0], doubles[1], count)),
          ElementType.FLOAT, new Scratch(floats, count -> add(floats[0], floats[1], count)),
          ElementType.LONG, new Scratch(longs, count -> add(longs[0], longs[1], count)),
          ElementType.INT, new Scratch(ints, count -> add(ints[0], ints[1], count)));

  private record Scratch(MemorySegment in, MemorySegment inout, IntConsumer adder) {
    Scratch(Object[] pair, IntConsumer adder) {
      this(Buffers.segment(pair[0]), Buffers.segment(pair[1]), adder);
    }
  }

  private VectorSums() {}

  static boolean suits(ElementType element, long bytes) {
    return bytes >= MIN_BYTES
        && (element.isReal() || element == ElementType.LONG || element == ElementType.INT);
  }

  static void add(
      ElementType element,
      MemorySegment in,
      long inAt,
      MemorySegment inout,
      long inoutAt,
      long bytes) {
    Scratch scratch = requireNonNull(SCRATCH.get().scratches.get(element));
    for (long done = 0; done < bytes; done += BLOCK_BYTES) {
      int length = (int) Math.min(BLOCK_BYTES, bytes - done);
      MemorySegment.copy(in, inAt + done, scratch.in, 0, length);
      MemorySegment.copy(inout, inoutAt + done, scratch.inout, 0, length);
      scratch.adder.accept(length / element.bytes());
      MemorySegment.copy(scratch.inout, 0, inout, inoutAt + done, length);
    }
  }

  private static void add(double[] in, double[] inout, int count) {
    for (int i = 0; i < count; i++) {
      inout[i] += in[i];
    }
  }

  private static void add(float[] in, float[] inout, int count) {
    for (int i = 0; i < count; i++) {
      inout[i] += in[i];
    }
  }

  private static void add(long[] in, long[] inout, int count) {
    for (int i = 0; i < count; i++) {
      inout[i] += in[i];
    }
  }

  private static void add(int[] in, int[] inout, int count) {
    for (int i = 0; i < count; i++) {
      inout[i] += in[i];
    }
  }
}
