package mpi;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Describes a record in a byte buffer. A subclass adds its fields in order, keeps the offsets that
 * it gets for them, and reads and writes through a subclass of {@link Data}. Each {@code add}
 * method returns the offset of its field, which is an array if it is given a length.
 */
@SuppressWarnings({"TypeParameterUnusedInFormals", "ClassCanBeStatic"}) // Open MPI's signatures.
public abstract class Struct {
  private record Field(int offset, int length, Datatype type) {}

  private final List<Field> fields = new ArrayList<>();
  private int end;
  private int extent;
  private @Nullable Datatype type;

  /** For subclasses. */
  public Struct() {}

  /** Returns a new view, which has no buffer yet. */
  protected abstract Data newData();

  /** Returns the bytes from one record to the next. */
  public final synchronized int getExtent() {
    getType();
    return extent;
  }

  /** Returns the committed datatype. No field can be added afterwards. */
  public final synchronized Datatype getType() {
    if (type == null) {
      type =
          Datatype.createStruct(
              fields.stream().mapToInt(Field::length).toArray(),
              fields.stream().mapToInt(Field::offset).toArray(),
              fields.stream().map(Field::type).toArray(Datatype[]::new));
      type.commit();
      extent = type.getExtent(); // Records are still read after the type has been freed.
    }
    return type;
  }

  /** Returns a view of a buffer's first record. */
  public final <T extends Data> T getData(ByteBuffer buffer) {
    return getData(buffer, 0);
  }

  /** Returns a view of the record with that index. */
  public final <T extends Data> T getData(ByteBuffer buffer, int index) {
    return view(buffer, index * getExtent());
  }

  /** Returns a view of an array's first record. */
  public final <T extends Data> T getData(byte[] array) {
    return getData(array, 0);
  }

  /** Returns a view of the record with that index. */
  public final <T extends Data> T getData(byte[] array, int index) {
    return getData(MPI.slice(array, 0), index);
  }

  @SuppressWarnings("unchecked") // The caller names its own subclass.
  private <T extends Data> T view(ByteBuffer buffer, int offset) {
    Data data = newData();
    data.buffer = buffer;
    data.start = offset;
    return (T) data;
  }

  private void checkOpen() {
    if (type != null) {
      throw new IllegalStateException("the struct is in use, and can no longer change");
    }
  }

  /** Leaves a gap, so that the next field starts at that offset. */
  public final Struct setOffset(int offset) {
    checkOpen();
    if (offset < end) {
      throw new IllegalArgumentException(
          "offset " + offset + " is inside the first " + end + " bytes, which are taken");
    }
    end = offset;
    return this;
  }

  public final int addByte() {
    return addByte(1);
  }

  public final int addByte(int length) {
    return addData(MPI.BYTE, length);
  }

  public final int addChar() {
    return addChar(1);
  }

  public final int addChar(int length) {
    return addData(MPI.CHAR, length);
  }

  public final int addShort() {
    return addShort(1);
  }

  public final int addShort(int length) {
    return addData(MPI.SHORT, length);
  }

  public final int addInt() {
    return addInt(1);
  }

  public final int addInt(int length) {
    return addData(MPI.INT, length);
  }

  public final int addLong() {
    return addLong(1);
  }

  public final int addLong(int length) {
    return addData(MPI.LONG, length);
  }

  public final int addFloat() {
    return addFloat(1);
  }

  public final int addFloat(int length) {
    return addData(MPI.FLOAT, length);
  }

  public final int addDouble() {
    return addDouble(1);
  }

  public final int addDouble(int length) {
    return addData(MPI.DOUBLE, length);
  }

  public final int addStruct(Struct struct) {
    return addStruct(struct, 1);
  }

  public final int addStruct(Struct struct, int length) {
    return addData(struct.getType(), length);
  }

  public final int addData(Datatype type) {
    return addData(type, 1);
  }

  public final int addData(Datatype type, int length) {
    checkOpen();
    int offset = end;
    fields.add(new Field(offset, length, type));
    end += length * type.getExtent() * type.unit();
    return offset;
  }

  /** One record in a buffer. A field is named by its offset, and an element of it by an index. */
  public abstract class Data {
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private int start;

    /** For subclasses. */
    public Data() {}

    /** Returns the buffer from this record on. */
    public final ByteBuffer getBuffer() {
      return from(start);
    }

    private ByteBuffer from(int position) {
      return position == 0 ? buffer : MPI.slice(buffer, position);
    }

    protected final byte getByte(int field) {
      return getByte(field, 0);
    }

    protected final byte getByte(int field, int index) {
      return buffer.get(start + field + index);
    }

    protected final void putByte(int field, byte v) {
      putByte(field, 0, v);
    }

    protected final void putByte(int field, int index, byte v) {
      buffer.put(start + field + index, v);
    }

    protected final char getChar(int field) {
      return getChar(field, 0);
    }

    protected final char getChar(int field, int index) {
      return buffer.getChar(start + field + index * 2);
    }

    protected final void putChar(int field, char v) {
      putChar(field, 0, v);
    }

    protected final void putChar(int field, int index, char v) {
      buffer.putChar(start + field + index * 2, v);
    }

    protected final short getShort(int field) {
      return getShort(field, 0);
    }

    protected final short getShort(int field, int index) {
      return buffer.getShort(start + field + index * 2);
    }

    protected final void putShort(int field, short v) {
      putShort(field, 0, v);
    }

    protected final void putShort(int field, int index, short v) {
      buffer.putShort(start + field + index * 2, v);
    }

    protected final int getInt(int field) {
      return getInt(field, 0);
    }

    protected final int getInt(int field, int index) {
      return buffer.getInt(start + field + index * 4);
    }

    protected final void putInt(int field, int v) {
      putInt(field, 0, v);
    }

    protected final void putInt(int field, int index, int v) {
      buffer.putInt(start + field + index * 4, v);
    }

    protected final long getLong(int field) {
      return getLong(field, 0);
    }

    protected final long getLong(int field, int index) {
      return buffer.getLong(start + field + index * 8);
    }

    protected final void putLong(int field, long v) {
      putLong(field, 0, v);
    }

    protected final void putLong(int field, int index, long v) {
      buffer.putLong(start + field + index * 8, v);
    }

    protected final float getFloat(int field) {
      return getFloat(field, 0);
    }

    protected final float getFloat(int field, int index) {
      return buffer.getFloat(start + field + index * 4);
    }

    protected final void putFloat(int field, float v) {
      putFloat(field, 0, v);
    }

    protected final void putFloat(int field, int index, float v) {
      buffer.putFloat(start + field + index * 4, v);
    }

    protected final double getDouble(int field) {
      return getDouble(field, 0);
    }

    protected final double getDouble(int field, int index) {
      return buffer.getDouble(start + field + index * 8);
    }

    protected final void putDouble(int field, double v) {
      putDouble(field, 0, v);
    }

    protected final void putDouble(int field, int index, double v) {
      buffer.putDouble(start + field + index * 8, v);
    }

    protected final <S extends Struct, D extends Struct.Data> D getData(S struct, int field) {
      return getData(struct, field, 0);
    }

    protected final <S extends Struct, D extends Struct.Data> D getData(
        S struct, int field, int index) {
      return ((Struct) struct).view(buffer, start + field + index * struct.getExtent());
    }

    protected final ByteBuffer getBuffer(Datatype type, int field) {
      return getBuffer(type, field, 0);
    }

    protected final ByteBuffer getBuffer(Datatype type, int field, int index) {
      return from(start + field + index * type.getExtent() * type.unit());
    }
  }
}
