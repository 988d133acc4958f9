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
    public float getValue() {
      return getFloat(valueAt);
    }

    public int getIndex() {
      return getInt(indexAt);
    }

    public void putValue(float v) {
      putFloat(valueAt, v);
    }

    public void putIndex(int v) {
      putInt(indexAt, v);
    }
  }
}
