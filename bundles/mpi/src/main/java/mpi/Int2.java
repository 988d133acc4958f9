package mpi;

/** A value and an index, as {@link MPI#INT2} lays them out. */
public final class Int2 extends Struct {
  private final int valueAt = addInt();
  private final int indexAt = setOffset(4).addInt();

  Int2() {}

  @Override
  protected Int2.Data newData() {
    return new Int2.Data();
  }

  /** One pair in a buffer. */
  @SuppressWarnings("SameNameButDifferent") // Open MPI's name.
  public final class Data extends Struct.Data {
    public int getValue() {
      return getInt(valueAt);
    }

    public int getIndex() {
      return getInt(indexAt);
    }

    public void putValue(int v) {
      putInt(valueAt, v);
    }

    public void putIndex(int v) {
      putInt(indexAt, v);
    }
  }
}
