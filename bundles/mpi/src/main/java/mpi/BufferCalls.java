package mpi;

import io.weft.mpi.data.DirectBuffers;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** The calls of {@link MPI} that make and cut buffers. */
abstract class BufferCalls extends Constants {
  BufferCalls() {}

  /** Returns a direct buffer in this host's byte order. */
  public static ByteBuffer newByteBuffer(int capacity) {
    return DirectBuffers.allocate(capacity).order(ByteOrder.nativeOrder());
  }

  /** Returns a view from that index to the capacity. */
  public static ByteBuffer slice(ByteBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice().order(ByteOrder.nativeOrder());
  }

  /** Returns a view from that index to the end. */
  public static ByteBuffer slice(byte[] buf, int offset) {
    return slice(ByteBuffer.wrap(MPI.checkArray(buf, "items")), offset);
  }

  /** Returns a direct buffer in this host's byte order. */
  public static CharBuffer newCharBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 2)).asCharBuffer();
  }

  /** Returns a view from that index to the capacity. */
  public static CharBuffer slice(CharBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** Returns a view from that index to the end. */
  public static CharBuffer slice(char[] buf, int offset) {
    return slice(CharBuffer.wrap(MPI.checkArray(buf, "items")), offset);
  }

  /** Returns a direct buffer in this host's byte order. */
  public static ShortBuffer newShortBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 2)).asShortBuffer();
  }

  /** Returns a view from that index to the capacity. */
  public static ShortBuffer slice(ShortBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** Returns a view from that index to the end. */
  public static ShortBuffer slice(short[] buf, int offset) {
    return slice(ShortBuffer.wrap(MPI.checkArray(buf, "items")), offset);
  }

  /** Returns a direct buffer in this host's byte order. */
  public static IntBuffer newIntBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 4)).asIntBuffer();
  }

  /** Returns a view from that index to the capacity. */
  public static IntBuffer slice(IntBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** Returns a view from that index to the end. */
  public static IntBuffer slice(int[] buf, int offset) {
    return slice(IntBuffer.wrap(MPI.checkArray(buf, "items")), offset);
  }

  /** Returns a direct buffer in this host's byte order. */
  public static LongBuffer newLongBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 8)).asLongBuffer();
  }

  /** Returns a view from that index to the capacity. */
  public static LongBuffer slice(LongBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** Returns a view from that index to the end. */
  public static LongBuffer slice(long[] buf, int offset) {
    return slice(LongBuffer.wrap(MPI.checkArray(buf, "items")), offset);
  }

  /** Returns a direct buffer in this host's byte order. */
  public static FloatBuffer newFloatBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 4)).asFloatBuffer();
  }

  /** Returns a view from that index to the capacity. */
  public static FloatBuffer slice(FloatBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** Returns a view from that index to the end. */
  public static FloatBuffer slice(float[] buf, int offset) {
    return slice(FloatBuffer.wrap(MPI.checkArray(buf, "items")), offset);
  }

  /** Returns a direct buffer in this host's byte order. */
  public static DoubleBuffer newDoubleBuffer(int capacity) {
    return newByteBuffer(Math.multiplyExact(capacity, 8)).asDoubleBuffer();
  }

  /** Returns a view from that index to the capacity. */
  public static DoubleBuffer slice(DoubleBuffer buf, int offset) {
    return buf.duplicate().clear().position(offset).slice();
  }

  /** Returns a view from that index to the end. */
  public static DoubleBuffer slice(double[] buf, int offset) {
    return slice(DoubleBuffer.wrap(MPI.checkArray(buf, "items")), offset);
  }
}
