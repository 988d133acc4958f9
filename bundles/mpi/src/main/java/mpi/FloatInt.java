package mpi;

/** A value and an index, as {@link MPI#FLOAT_INT} lays them out. */
public final class FloatInt extends Struct {
  private final int valueAt = addFloat();
  private final int indexAt = setOffset(4).addInt();

  FloatInt() {}

  @Override
  protected FloatInt.Data newData() {
    return new FloatInt.Data();
  }

  /** One pair in a buffer. */
  @SuppressWarnings("SameNameButDifferent") // Open MPI's name.
  public final class Data extends Struct.Data {
    /** Returns the value. */
    public float getValue() {
      return getFloat(valueAt);
    }

    /** Returns the index. */
    public int getIndex() {
      return getInt(indexAt);
    }

    /** Sets the value. */
    public void putValue(float v) {
      putFloat(valueAt, v);
    }

    /** Sets the index. */
    public void putIndex(int v) {
      putInt(indexAt, v);
    }
  }
}
