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
    /** Returns the value. */
    public int getValue() {
      return getInt(valueAt);
    }

    /** Returns the index. */
    public int getIndex() {
      return getInt(indexAt);
    }

    /** Sets the value. */
    public void putValue(int v) {
      putInt(valueAt, v);
    }

    /** Sets the index. */
    public void putIndex(int v) {
      putInt(indexAt, v);
    }
  }
}
