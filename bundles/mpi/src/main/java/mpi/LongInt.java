package mpi;

/** A value and an index, as {@link MPI#LONG_INT} lays them out. */
public final class LongInt extends Struct {
  private final int valueAt = addLong();
  private final int indexAt = setOffset(8).addInt();

  LongInt() {}

  @Override
  protected LongInt.Data newData() {
    return new LongInt.Data();
  }

  /** One pair in a buffer. */
  @SuppressWarnings("SameNameButDifferent") // Open MPI's name.
  public final class Data extends Struct.Data {
    public long getValue() {
      return getLong(valueAt);
    }

    public int getIndex() {
      return getInt(indexAt);
    }

    public void putValue(long v) {
      putLong(valueAt, v);
    }

    public void putIndex(int v) {
      putInt(indexAt, v);
    }
  }
}
