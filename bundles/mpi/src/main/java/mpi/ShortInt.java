package mpi;

/** A value and an index, as {@link MPI#SHORT_INT} lays them out. */
public final class ShortInt extends Struct {
  private final int valueAt = addShort();
  private final int indexAt = setOffset(4).addInt();

  ShortInt() {}

  @Override
  protected ShortInt.Data newData() {
    return new ShortInt.Data();
  }

  /** One pair in a buffer. */
  @SuppressWarnings("SameNameButDifferent") // Open MPI's name.
  public final class Data extends Struct.Data {
    public short getValue() {
      return getShort(valueAt);
    }

    public int getIndex() {
      return getInt(indexAt);
    }

    public void putValue(short v) {
      putShort(valueAt, v);
    }

    public void putIndex(int v) {
      putInt(indexAt, v);
    }
  }
}
