package mpi;

import static mpi.Binding.OPEN_MPI;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;

/** A view of one {@link MPI#FLOAT_COMPLEX}: the real part, then the imaginary one. */
public final class FloatComplex {
  private final FloatBuffer parts;
  private final int realAt;

  private FloatComplex(FloatBuffer parts, int index) {
    this.parts = parts;
    realAt = 2 * index;
  }

  /** Returns a view of the first number. */
  public static FloatComplex get(FloatBuffer buffer) {
    return get(buffer, 0);
  }

  /** Returns a view of the number with that index. */
  public static FloatComplex get(FloatBuffer buffer, int index) {
    return new FloatComplex(buffer, index);
  }

  /** Returns a view of the first number. */
  public static FloatComplex get(float[] array) {
    return get(array, 0);
  }

  /** Returns a view of the number with that index. */
  public static FloatComplex get(float[] array, int index) {
    return new FloatComplex(FloatBuffer.wrap(OPEN_MPI.checkArray(array, "numbers")), index);
  }

  /** Returns a view of the first number. */
  public static FloatComplex get(ByteBuffer buffer) {
    return get(buffer, 0);
  }

  /** Returns a view of the number with that index. */
  public static FloatComplex get(ByteBuffer buffer, int index) {
    return new FloatComplex(buffer.asFloatBuffer(), index);
  }

  /** Returns the real part. */
  public float getReal() {
    return parts.get(realAt);
  }

  /** Returns the imaginary part. */
  public float getImag() {
    return parts.get(realAt + 1);
  }

  /** Sets the real part. */
  public void putReal(float real) {
    parts.put(realAt, real);
  }

  /** Sets the imaginary part. */
  public void putImag(float imag) {
    parts.put(realAt + 1, imag);
  }

  /** Returns the buffer from this number on. */
  public FloatBuffer getBuffer() {
    return realAt == 0 ? parts : MPI.slice(parts, realAt);
  }
}
