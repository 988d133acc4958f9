package mpi;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.MessageData;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * Carries out {@link Comm#pack} and {@link Comm#unpack}. Packed objects follow their length in
 * bytes.
 */
final class Packing {
  private Packing() {}

  static int pack(
      Comm comm, Object inbuf, int offset, int count, Datatype type, byte[] outbuf, int position) {
    comm.context();
    MemorySegment packed = ItemRange.of(inbuf, offset, count, type, false).packed();
    int at = position;
    if (type.holdsObjects()) {
      room(outbuf, at, Integer.BYTES)
          .set(ValueLayout.JAVA_INT_UNALIGNED, 0, (int) packed.byteSize());
      at += Integer.BYTES;
    }
    room(outbuf, at, packed.byteSize()).copyFrom(packed);
    return at + (int) packed.byteSize();
  }

  static int unpack(
      Comm comm, byte[] inbuf, int position, Object outbuf, int offset, int count, Datatype type) {
    comm.context();
    ItemRange items = ItemRange.of(outbuf, offset, count, type, true);
    int at = position;
    MessageData data = items.data();
    long bytes;
    if (data != null) {
      bytes = data.bytes();
    } else {
      bytes = room(inbuf, at, Integer.BYTES).get(ValueLayout.JAVA_INT_UNALIGNED, 0);
      at += Integer.BYTES;
    }
    items.unpack(room(inbuf, at, bytes));
    return at + (int) bytes;
  }

  private static MemorySegment room(byte[] packed, int position, long bytes) {
    MemorySegment all = Buffers.segment(Fault.checkArray(packed, "packed bytes"));
    if (position < 0 || bytes < 0 || position + bytes > all.byteSize()) {
      throw new Fault(
          position < 0 ? ErrorClass.ARG : ErrorClass.TRUNCATE,
          "%s packed bytes from position %s do not fit in an array of %s"
              .formatted(bytes, position, all.byteSize()));
    }
    return all.asSlice(position, bytes);
  }

  static int size(int incount, Datatype type) {
    Buffers.checkCount(incount);
    long size = Datatype.given(type).layout().size();
    if (type.holdsObjects()) {
      throw new Fault(ErrorClass.TYPE, "the packed size of objects is not known in advance");
    }
    return size > Integer.MAX_VALUE / Math.max(1, incount) ? MPI.UNDEFINED : (int) (size * incount);
  }
}
