package mpi;

import static mpi.Expect.contents;
import static mpi.Expect.ints;
import static mpi.MPI.BYTE;
import static mpi.MPI.COMM_SELF;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.List;
import mpjbuf.BufferFactory;
import org.junit.jupiter.api.Test;

class BuffersTest {
  /** Passes the last two of three elements through a direct buffer, each way to a slice. */
  private static void passes(
      Datatype type, Object array, Buffer tail, Buffer direct, Buffer directTail) {
    assertTrue(direct.isDirect());
    int other = 1 - COMM_WORLD.getRank();
    COMM_WORLD.sendRecv(tail, 2, type, other, 0, directTail, 2, type, other, 0);
    Object got = Array.newInstance(array.getClass().componentType(), 3);
    COMM_WORLD.sendRecv(direct, 3, type, other, 0, got, 3, type, other, 0);
    Array.set(array, 0, Array.get(Array.newInstance(array.getClass().componentType(), 1), 0));
    assertArrayEquals(new Object[] {array}, new Object[] {got});
  }

  @Test
  void everyPrimitivePassesBetweenArraysSlicesAndDirectBuffers() throws Exception {
    Ranks.run(
        2,
        rank -> {
          byte[] bytes = {1, 2, -3};
          ByteBuffer byteBuffer = MPI.newByteBuffer(3);
          passes(BYTE, bytes, MPI.slice(bytes, 1), byteBuffer, MPI.slice(byteBuffer, 1));
          char[] chars = {'a', 'b', '€'};
          CharBuffer charBuffer = MPI.newCharBuffer(3);
          passes(MPI.CHAR, chars, MPI.slice(chars, 1), charBuffer, MPI.slice(charBuffer, 1));
          short[] shorts = {1, 2, -300};
          ShortBuffer shortBuffer = MPI.newShortBuffer(3);
          passes(MPI.SHORT, shorts, MPI.slice(shorts, 1), shortBuffer, MPI.slice(shortBuffer, 1));
          int[] numbers = {1, 2, -70_000};
          IntBuffer intBuffer = MPI.newIntBuffer(3);
          passes(INT, numbers, MPI.slice(numbers, 1), intBuffer, MPI.slice(intBuffer, 1));
          long[] longs = {1, 2, Long.MIN_VALUE};
          LongBuffer longBuffer = MPI.newLongBuffer(3);
          passes(MPI.LONG, longs, MPI.slice(longs, 1), longBuffer, MPI.slice(longBuffer, 1));
          float[] floats = {1, 2, -0.1f};
          FloatBuffer floatBuffer = MPI.newFloatBuffer(3);
          passes(MPI.FLOAT, floats, MPI.slice(floats, 1), floatBuffer, MPI.slice(floatBuffer, 1));
          double[] doubles = {1, 2, -0.1};
          DoubleBuffer doubleBuffer = MPI.newDoubleBuffer(3);
          passes(DOUBLE, doubles, MPI.slice(doubles, 1), doubleBuffer, MPI.slice(doubleBuffer, 1));
          assertEquals(
              List.of('€', (short) -300, -70_000, Long.MIN_VALUE, -0.1f, -0.1),
              List.of(
                  charBuffer.get(2),
                  shortBuffer.get(2),
                  intBuffer.get(2),
                  longBuffer.get(2),
                  floatBuffer.get(2),
                  doubleBuffer.get(2)));

          boolean[] flags = {false, rank == 0, rank == 1};
          COMM_WORLD.Sendrecv_replace(flags, 1, 2, MPI.BOOLEAN, 1 - rank, 0, 1 - rank, 0);
          assertArrayEquals(new boolean[] {false, rank == 1, rank == 0}, flags);
        });
  }

  @Test
  void positionAndLimitAreNeitherUsedNorChanged() throws Exception {
    Ranks.run(
        2,
        _ -> {
          IntBuffer got = MPI.newIntBuffer(3).position(1).limit(2);
          COMM_SELF.sendRecv(ints(1, 2, 3).limit(1), 3, INT, 0, 0, got, 3, INT, 0, 0);
          assertArrayEquals(new int[] {1, 2, 3}, contents(got));
          assertEquals(List.of(1, 2), List.of(got.position(), got.limit()));
        });
  }

  @Test
  void complexNumbersAreViewsOfPairs() {
    double[] doubles = new double[4];
    DoubleComplex.get(doubles, 1).putReal(3);
    DoubleComplex.get(doubles).putImag(2);
    assertArrayEquals(new double[] {0, 2, 3, 0}, doubles);
    assertEquals(
        3,
        DoubleComplex.get(DoubleComplex.get(DoubleBuffer.wrap(doubles), 1).getBuffer()).getReal());
    float[] floats = new float[4];
    FloatComplex.get(floats, 1).putReal(3);
    FloatComplex.get(floats).putImag(2);
    assertArrayEquals(new float[] {0, 2, 3, 0}, floats);
    assertEquals(
        3, FloatComplex.get(FloatComplex.get(FloatBuffer.wrap(floats), 1).getBuffer()).getReal());
    ByteBuffer bytes = MPI.newByteBuffer(16).putDouble(8, 5);
    assertEquals(5, DoubleComplex.get(bytes).getImag());
    assertEquals(6, FloatComplex.get(bytes.putFloat(4, 6)).getImag());
    assertEquals(7, FloatComplex.get(bytes.putFloat(8, 7), 1).getReal());
    assertEquals(8, DoubleComplex.get(MPI.newByteBuffer(32).putDouble(16, 8), 1).getReal());
  }

  private static final class Sample extends Struct {
    final int flag = addByte();
    final int letter = setOffset(2).addChar();
    final int small = addShort(2);
    final int number = addInt();
    final int real = addFloat();
    final int large = addLong();
    final int precise = addDouble(2);
    final int pair = addStruct(MPI.int2);
    final int complex = addData(MPI.FLOAT_COMPLEX);

    @Override
    protected Fields newData() {
      return new Fields();
    }

    final class Fields extends Struct.Data {
      void fill(int seed) {
        putByte(flag, (byte) seed);
        putChar(letter, 'x');
        putShort(small, (short) 1);
        putShort(small, 1, (short) 2);
        putInt(number, 3);
        putFloat(real, 4);
        putLong(large, 5);
        putDouble(precise, 6);
        putDouble(precise, 1, 7);
        Int2.Data inner = getData(MPI.int2, pair);
        inner.putIndex(8);
        FloatComplex.get(getBuffer(MPI.FLOAT_COMPLEX, complex)).putImag(9);
      }

      String describe() {
        Int2.Data inner = getData(MPI.int2, pair);
        return List.of(
                getByte(flag),
                getChar(letter),
                getShort(small),
                getShort(small, 1),
                getInt(number),
                getFloat(real),
                getLong(large),
                getDouble(precise),
                getDouble(precise, 1),
                inner.getIndex(),
                getBuffer().getFloat(complex + 4))
            .toString();
      }
    }
  }

  @Test
  void aStructTravelsWithEveryKindOfField() throws Exception {
    Ranks.run(
        2,
        rank -> {
          Sample sample = new Sample();
          assertEquals(List.of(56, 55), List.of(sample.getExtent(), sample.getType().getSize()));
          ByteBuffer out = MPI.newByteBuffer(112);
          sample.<Sample.Fields>getData(out).fill(rank);
          sample.<Sample.Fields>getData(out, 1).fill(10 + rank);
          byte[] in = new byte[112];
          COMM_WORLD.sendRecv(
              out, 2, sample.getType(), 1 - rank, 0, in, 2, sample.getType(), 1 - rank, 0);
          String rest = ", x, 1, 2, 3, 4.0, 5, 6.0, 7.0, 8, 9.0]";
          assertEquals("[" + (1 - rank) + rest, sample.<Sample.Fields>getData(in).describe());
          assertEquals("[" + (11 - rank) + rest, sample.<Sample.Fields>getData(in, 1).describe());
          assertThrows(IllegalStateException.class, sample::addInt);
        });
  }

  @Test
  void aDatatypeReachesBackFromASliceButNotOutOfItsBuffer() throws Exception {
    Ranks.run(
        2,
        rank -> {
          Datatype backwards = Datatype.createVector(3, 1, -2, INT);
          Datatype before = Datatype.createIndexed(new int[] {2}, new int[] {-2}, INT);
          backwards.commit();
          before.commit();
          IntBuffer direct = ints(0, 1, 2, 3, 4, 5);
          int[] array = new int[6];
          int other = 1 - rank;
          COMM_WORLD.sendRecv(
              MPI.slice(direct, 5),
              1,
              backwards,
              other,
              0,
              MPI.slice(array, 4),
              1,
              backwards,
              other,
              0);
          assertArrayEquals(new int[] {1, 0, 3, 0, 5, 0}, array);
          COMM_WORLD.allGather(MPI.slice(array, 3), 1, before, MPI.slice(direct, 2), 1, before);
          assertArrayEquals(new int[] {0, 3, 0, 3, 4, 5}, contents(direct));
          for (IntBuffer tooEarly :
              List.of(
                  MPI.slice(direct, 3),
                  MPI.slice(array, 3),
                  ByteBuffer.allocateDirect(24).asIntBuffer())) {
            Expect.fails(MPI.ERR_BUFFER, () -> COMM_WORLD.send(tooEarly, 1, backwards, other, 0));
          }
        });
  }

  @Test
  void mpjExpressPacksIntoItsOwnKindOfBuffer() throws Exception {
    Ranks.run(
        2,
        rank -> {
          mpjbuf.Buffer out = new mpjbuf.Buffer(BufferFactory.create(12), MPI.SEND_OVERHEAD, 12);
          mpjbuf.Buffer in = new mpjbuf.Buffer(20);
          int middle = COMM_WORLD.Pack(new int[] {9, rank}, 1, 1, INT, out, 0);
          int end = COMM_WORLD.Pack(new double[] {0.5}, 0, 1, DOUBLE, out, middle);
          assertEquals(out.getStaticBuffer().capacity(), end);
          Expect.fails(MPI.ERR_TRUNCATE, () -> COMM_WORLD.Pack(new int[1], 0, 1, INT, out, end));
          COMM_WORLD.Sendrecv(
              out, 0, end, MPI.PACKED, 1 - rank, 0, in, 0, 20, MPI.PACKED, 1 - rank, 0);
          BufferFactory.destroy(out.getStaticBuffer());

          int[] whole = new int[1];
          double[] real = new double[1];
          assertEquals(middle, COMM_WORLD.Unpack(in, 0, whole, 0, 1, INT));
          assertEquals(end, COMM_WORLD.Unpack(in, middle, real, 0, 1, DOUBLE));
          assertEquals(List.of(1 - rank, 0.5), List.of(whole[0], real[0]));

          in.clear();
          assertEquals(middle, COMM_WORLD.Pack(new int[] {7}, 0, 1, INT, in, 0));
          out.free();
          COMM_WORLD.Unpack(in, 0, whole, 0, 1, INT);
          assertEquals(7, whole[0]);
        });
  }

  @Test
  void recordsCanBeReadAfterTheirTypeIsFreed() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Int2 pair = new Int2();
          ByteBuffer buffer = MPI.newByteBuffer(2 * pair.getExtent()).putInt(8, 5);
          pair.getType().free();
          assertEquals(5, pair.<Int2.Data>getData(buffer, 1).getValue());
        });
  }

  @Test
  void rankZeroNeedsNoBufferForAnExclusiveScan() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] own = {rank + 5};
          int[] before = {0};
          COMM_WORLD.exScan(own, rank == 0 ? null : before, 1, INT, MPI.SUM);
          assertEquals(List.of(rank + 5, 5 * rank), List.of(own[0], before[0]));
        });
  }

  @Test
  void eachFieldOfAStructStartsWhereTheLastOneEnded() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Struct fields = new Int2();
          assertArrayEquals(
              new int[] {8, 11, 17, 19, 31, 55, 67, 75, 91, 103},
              new int[] {
                fields.addByte(3),
                fields.addChar(3),
                fields.addShort(),
                fields.addInt(3),
                fields.addLong(3),
                fields.addFloat(3),
                fields.addDouble(),
                fields.addStruct(MPI.int2, 2),
                fields.addData(INT, 3),
                fields.getType().getSize()
              });
        });
  }
}
