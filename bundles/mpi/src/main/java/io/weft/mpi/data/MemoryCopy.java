package io.weft.mpi.data;

import java.lang.foreign.MemorySegment;

/**
 * Copies between native memory and the usual kinds of array, with a method for each. There the
 * compiler knows the classes of both segments and allocates neither, which makes a short copy three
 * times as fast. The JDK's method is long and is inlined at every call, so each of these has one
 * such call, and a program compiles only those that it uses.
 */
final class MemoryCopy {
  private MemoryCopy() {}

  static void copy(byte[] source, long from, MemorySegment target, long to, long bytes) {
    if (target.isNative()) {
      MemorySegment.copy(MemorySegment.ofArray(source), from, target, to, bytes);
    } else {
      copyAny(MemorySegment.ofArray(source), from, target, to, bytes);
    }
  }

  static void copy(double[] source, long from, MemorySegment target, long to, long bytes) {
    if (target.isNative()) {
      MemorySegment.copy(MemorySegment.ofArray(source), from, target, to, bytes);
    } else {
      copyAny(MemorySegment.ofArray(source), from, target, to, bytes);
    }
  }

  static void copy(MemorySegment source, long from, byte[] target, long to, long bytes) {
    if (source.isNative()) {
      MemorySegment.copy(source, from, MemorySegment.ofArray(target), to, bytes);
    } else {
      copyAny(source, from, MemorySegment.ofArray(target), to, bytes);
    }
  }

  static void copy(MemorySegment source, long from, double[] target, long to, long bytes) {
    if (source.isNative()) {
      MemorySegment.copy(source, from, MemorySegment.ofArray(target), to, bytes);
    } else {
      copyAny(source, from, MemorySegment.ofArray(target), to, bytes);
    }
  }

  static void copyAny(MemorySegment source, long from, MemorySegment target, long to, long bytes) {
    MemorySegment.copy(source, from, target, to, bytes);
  }
}
