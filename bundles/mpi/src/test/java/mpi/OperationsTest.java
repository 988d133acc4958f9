package mpi;

import static mpi.Expect.fails;
import static mpi.MPI.BYTE;
import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import org.junit.jupiter.api.Test;

class OperationsTest {
  /** Long enough for the loops that work on blocks, with a rest. */
  private static final int LENGTH = 1100;

  private static void put(Object array, int index, double value) {
    switch (array) {
      case byte[] bytes -> bytes[index] = (byte) value;
      case char[] chars -> chars[index] = (char) value;
      case short[] shorts -> shorts[index] = (short) value;
      case int[] numbers -> numbers[index] = (int) value;
      case long[] longs -> longs[index] = (long) value;
      case float[] floats -> floats[index] = (float) value;
      case boolean[] flags -> flags[index] = value != 0;
      default -> ((double[]) array)[index] = value;
    }
  }

  private static void check(Map<Op, IntBinaryOperator> operations, Map<Datatype, Class<?>> types) {
    operations.forEach(
        (op, rule) ->
            types.forEach(
                (type, kind) -> {
                  for (int length : new int[] {3, LENGTH}) {
                    Object in = Array.newInstance(kind, length);
                    Object inout = Array.newInstance(kind, length);
                    Object expected = Array.newInstance(kind, length);
                    for (int i = 0; i < length; i++) {
                      put(in, i, i % 11);
                      put(inout, i, i % 7);
                      put(expected, i, rule.applyAsInt(i % 11, i % 7));
                    }
                    Comm.reduceLocal(in, inout, length, type, op);
                    assertArrayEquals(
                        new Object[] {expected},
                        new Object[] {inout},
                        op.operator() + " on " + type.getName());
                  }
                }));
  }

  @Test
  void eachPredefinedOperationCombinesEachOfItsTypes() throws Exception {
    Ranks.run(
        1,
        _ -> {
          Map<Datatype, Class<?>> whole =
              Map.of(
                  BYTE,
                  byte.class,
                  MPI.CHAR,
                  char.class,
                  MPI.SHORT,
                  short.class,
                  INT,
                  int.class,
                  MPI.LONG,
                  long.class);
          Map<Op, IntBinaryOperator> arithmetic =
              Map.of(
                  MPI.MAX,
                  Math::max,
                  MPI.MIN,
                  Math::min,
                  MPI.SUM,
                  Integer::sum,
                  MPI.PROD,
                  (a, b) -> a * b);
          Map<Op, IntBinaryOperator> logic =
              Map.of(
                  MPI.LAND,
                  (a, b) -> a * b > 0 ? 1 : 0,
                  MPI.LOR,
                  (a, b) -> a + b > 0 ? 1 : 0,
                  MPI.LXOR,
                  (a, b) -> (a > 0) == (b > 0) ? 0 : 1);
          check(arithmetic, whole);
          check(arithmetic, Map.of(MPI.FLOAT, float.class, DOUBLE, double.class));
          check(logic, whole);
          check(logic, Map.of(MPI.BOOLEAN, boolean.class));
          check(
              Map.of(
                  MPI.BAND, (a, b) -> a & b, MPI.BOR, (a, b) -> a | b, MPI.BXOR, (a, b) -> a ^ b),
              whole);
          assertTrue(
              fails(
                      MPI.ERR_OP,
                      () -> Comm.reduceLocal(new double[1], new double[1], 1, DOUBLE, MPI.BAND))
                  .contains("MPI.BAND is not defined on MPI.DOUBLE"));
          fails(MPI.ERR_OP, () -> Comm.reduceLocal(new int[1], new int[1], 1, INT, MPI.MAXLOC));
          fails(MPI.ERR_OP, MPI.SUM::free);

          double[] product = {3, 4};
          Comm.reduceLocal(new double[] {1, 2}, product, 1, MPI.DOUBLE_COMPLEX, MPI.PROD);
          assertArrayEquals(new double[] {-5, 10}, product);
          float[] sum = {3, 4};
          Comm.reduceLocal(new float[] {1, 2}, sum, 1, MPI.FLOAT_COMPLEX, MPI.SUM);
          assertArrayEquals(new float[] {4, 6}, sum);
        });
  }

  private interface PairWriter {
    void put(ByteBuffer buffer, int value, int index);
  }

  private static void locates(Datatype type, PairWriter write, Function<ByteBuffer, String> read) {
    for (Op op : List.of(MPI.MINLOC, MPI.MAXLOC)) {
      for (int value : new int[] {-3, 5, 8}) {
        ByteBuffer in = MPI.newByteBuffer(16);
        ByteBuffer inout = MPI.newByteBuffer(16);
        write.put(in, value, 1);
        write.put(inout, 5, 2);
        Comm.reduceLocal(in, inout, 1, type, op);
        boolean wins = op.equals(MPI.MINLOC) ? value <= 5 : value >= 5;
        assertEquals(wins ? value + "@1" : "5@2", read.apply(inout));
      }
    }
  }

  @Test
  void aLocationKeepsTheBetterValueAndOfEqualOnesTheLowerIndex() throws Exception {
    Ranks.run(
        1,
        _ -> {
          locates(
              MPI.INT2,
              (buffer, value, index) -> {
                Int2.Data pair = MPI.int2.getData(buffer);
                pair.putValue(value);
                pair.putIndex(index);
              },
              buffer -> {
                Int2.Data pair = MPI.int2.getData(buffer);
                return pair.getValue() + "@" + pair.getIndex();
              });
          locates(
              MPI.SHORT_INT,
              (buffer, value, index) -> {
                ShortInt.Data pair = MPI.shortInt.getData(buffer);
                pair.putValue((short) value);
                pair.putIndex(index);
              },
              buffer -> {
                ShortInt.Data pair = MPI.shortInt.getData(buffer);
                return (int) pair.getValue() + "@" + pair.getIndex();
              });
          locates(
              MPI.LONG_INT,
              (buffer, value, index) -> {
                LongInt.Data pair = MPI.longInt.getData(buffer);
                pair.putValue(value);
                pair.putIndex(index);
              },
              buffer -> {
                LongInt.Data pair = MPI.longInt.getData(buffer);
                return (int) pair.getValue() + "@" + pair.getIndex();
              });
          locates(
              MPI.FLOAT_INT,
              (buffer, value, index) -> {
                FloatInt.Data pair = MPI.floatInt.getData(buffer);
                pair.putValue(value);
                pair.putIndex(index);
              },
              buffer -> {
                FloatInt.Data pair = MPI.floatInt.getData(buffer);
                return (int) pair.getValue() + "@" + pair.getIndex();
              });
          locates(
              MPI.DOUBLE_INT,
              (buffer, value, index) -> {
                DoubleInt.Data pair = MPI.doubleInt.getData(buffer);
                pair.putValue(value);
                pair.putIndex(index);
              },
              buffer -> {
                DoubleInt.Data pair = MPI.doubleInt.getData(buffer);
                return (int) pair.getValue() + "@" + pair.getIndex();
              });
          Map.of(
                  MPI.SHORT2,
                  short.class,
                  MPI.INT2,
                  int.class,
                  MPI.LONG2,
                  long.class,
                  MPI.FLOAT2,
                  float.class,
                  MPI.DOUBLE2,
                  double.class)
              .forEach(
                  (type, kind) -> {
                    Object in = Array.newInstance(kind, 2);
                    Object inout = Array.newInstance(kind, 2);
                    put(in, 0, 4);
                    put(in, 1, 7);
                    Comm.reduceLocal(in, inout, 1, type, MPI.MAXLOC);
                    assertEquals(7, Array.getDouble(inout, 1));
                  });
        });
  }

  private static List<Op> subtractions() {
    return List.of(
        new Op(
            new UserFunction() {
              @Override
              public void call(Object in, Object inOut, int count, Datatype type) {
                ((int[]) inOut)[2] = ((int[]) in)[2] - ((int[]) inOut)[2];
              }
            },
            false),
        new Op(
            new UserFunction() {
              @Override
              public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype type) {
                inOut.putInt(8, in.getInt(8) - inOut.getInt(8));
              }
            },
            false),
        new Op(
            new User_function() {
              @Override
              public void Call(
                  Object in, int inAt, Object inOut, int inOutAt, int count, Datatype type) {
                ((int[]) inOut)[inOutAt + 2] =
                    ((int[]) in)[inAt + 2] - ((int[]) inOut)[inOutAt + 2];
              }
            },
            false));
  }

  @Test
  void aProgramsOperationGetsArraysOrBuffersInTheLayoutOfItsType() throws Exception {
    Ranks.run(
        1,
        _ -> {
          for (Op op : subtractions()) {
            int[] result = {1, 2, 3};
            Comm.reduceLocal(new int[] {0, 0, 10}, result, 1, Datatype.Vector(2, 1, 2, INT), op);
            assertArrayEquals(new int[] {1, 2, 7}, result);
            assertFalse(op.isCommutative() || op.isNull());
            op.free();
            assertTrue(op.isNull());
            fails(MPI.ERR_OP, () -> Comm.reduceLocal(result, new int[3], 1, INT, op));
          }
          assertTrue(MPI.SUM.isCommutative());
        });
  }
}
