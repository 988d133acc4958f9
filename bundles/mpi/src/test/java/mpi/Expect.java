package mpi;

import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.IntBuffer;
import java.util.function.Supplier;
import org.junit.jupiter.api.function.Executable;

/** What the tests of the calls share. */
final class Expect {
  private static final int MEETING_TAG = 30_000;

  private Expect() {}

  /** Checks the class of a call's error, and returns its message. */
  static String fails(int errorClass, Executable call) {
    MPIException error = assertThrows(MPIException.class, call);
    assertEquals(errorClass, error.getErrorClass(), error.getMessage());
    assertEquals(errorClass, error.getErrorCode());
    return error.getMessage();
  }

  static IntBuffer ints(int... values) {
    return MPI.newIntBuffer(values.length).put(values);
  }

  static int[] contents(IntBuffer buffer) {
    int[] values = new int[buffer.capacity()];
    buffer.duplicate().clear().get(values);
    return values;
  }

  /** Lets two ranks wait for each other. All that either has sent before has then arrived. */
  static void meet() {
    int other = 1 - COMM_WORLD.getRank();
    COMM_WORLD.sendRecv(null, 0, INT, other, MEETING_TAG, null, 0, INT, other, MEETING_TAG);
  }

  /** Repeats a call that does not wait, until it has a result. */
  static <T> T until(Supplier<T> call) {
    T result;
    do {
      result = call.get();
    } while (result == null);
    return result;
  }
}
