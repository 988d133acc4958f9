package mpi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.mpi.data.Fault;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Each method stands for a program's {@code main}. */
class MpjArgumentsTest {
  private static final String[] OWN = {"a", "b", "c", "d"};
  private static final String[] LAUNCHED = {"0", "weft", "niodev", "a"};

  private static String fourth(String[] args) {
    MpjArguments.check(args, MpjArgumentsTest.class);
    return args[0] + args[3];
  }

  private String loopFromTheFourth(long unused, String[] args) {
    MpjArguments.check(args, MpjArgumentsTest.class);
    StringBuilder all = new StringBuilder();
    for (int i = 3; i < args.length; i++) {
      all.append(args[i]);
    }
    return all.toString() + unused;
  }

  private static String[] rangeFromTheFourth(String[] args) {
    MpjArguments.check(args, MpjArgumentsTest.class);
    return Arrays.copyOfRange(args, 3, args.length);
  }

  private static String all(String[] args) {
    MpjArguments.check(args, MpjArgumentsTest.class);
    return args[0] + args[1] + args[2] + args[3];
  }

  private static String fourthOfTheResult(String[] args) {
    MpjArguments.check(args, MpjArgumentsTest.class);
    args = MpjArguments.strip(args);
    return args[3];
  }

  @Test
  void aProgramThatSkipsThreeArgumentsIsRefusedUnlessTheyAreThere() {
    assertThrows(Fault.class, () -> fourth(OWN));
    assertThrows(Fault.class, () -> loopFromTheFourth(1, OWN));
    assertThrows(Fault.class, () -> rangeFromTheFourth(OWN));

    assertEquals("0a", fourth(LAUNCHED));
    assertArrayEquals(new String[] {"a"}, MpjArguments.strip(LAUNCHED));
  }

  @Test
  void otherProgramsGetTheirArgumentsAsGiven() {
    assertEquals("abcd", all(OWN));
    assertEquals("d", fourthOfTheResult(OWN));
  }
}
