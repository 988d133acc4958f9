package mpi;

/** A value and an index, as {@link MPI#DOUBLE_INT} lays them out. */
public final class DoubleInt extends Struct {
  private final int valueAt = addDouble();
  private final int indexAt = setOffset(8).addInt();

  DoubleInt() {}

  @Override
  protected DoubleInt.Data newData() {
    return new DoubleInt.Data();
  }

  /** One pair in a buffer. */
  @SuppressWarnings("SameNameButDifferent") // Open MPI's name.
  public final class Data extends Struct.Data {
    public double getValue() {
      return getDouble(valueAt);
    }

    public int getIndex() {
      return getInt(indexAt);
    }

    public void putValue(double v) {
      putDouble(valueAt, v);
    }

    public void putIndex(int v) {
      putInt(indexAt, v);
    }
  }
}
