package mpi;

import static mpi.Binding.OPEN_MPI;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;

/**
 * A view of one {@link MPI#DOUBLE_COMPLEX}: the real part, then the imaginary one. {@code get}
 * views the number with the given index, or else the first.
 */
public final class DoubleComplex {
  private final DoubleBuffer parts;
  private final int realAt;

  private DoubleComplex(DoubleBuffer parts, int index) {
    this.parts = parts;
    realAt = 2 * index;
  }

  public static DoubleComplex get(DoubleBuffer buffer) {
    return get(buffer, 0);
  }

  public static DoubleComplex get(DoubleBuffer buffer, int index) {
    return new DoubleComplex(buffer, index);
  }

  public static DoubleComplex get(double[] array) {
    return get(array, 0);
  }

  public static DoubleComplex get(double[] array, int index) {
    return new DoubleComplex(DoubleBuffer.wrap(OPEN_MPI.checkArray(array, "numbers")), index);
  }

  public static DoubleComplex get(ByteBuffer buffer) {
    return get(buffer, 0);
  }

  public static DoubleComplex get(ByteBuffer buffer, int index) {
    return new DoubleComplex(buffer.asDoubleBuffer(), index);
  }

  public double getReal() {
    return parts.get(realAt);
  }

  public double getImag() {
    return parts.get(realAt + 1);
  }

  public void putReal(double real) {
    parts.put(realAt, real);
  }

  public void putImag(double imag) {
    parts.put(realAt + 1, imag);
  }

  /** Returns the buffer from this number on. */
  public DoubleBuffer getBuffer() {
    return realAt == 0 ? parts : MPI.slice(parts, realAt);
  }
}
