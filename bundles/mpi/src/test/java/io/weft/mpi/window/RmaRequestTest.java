package io.weft.mpi.window;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.data.ElementType;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.Operator;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RmaRequestTest {
  @Test
  void anyBytesAreRefusedOrAreAnOrderThatStaysInsideTheWindow() {
    Random random = new Random(6);
    MemorySegment exposed = MemorySegment.ofArray(new byte[64]);
    WindowMemory memory = new WindowMemory();
    memory.attach(exposed);
    int accepted = 0;
    for (int i = 0; i < 2000; i++) {
      long[] pairs = random.longs(2L * random.nextInt(3), -4, 50).toArray();
      byte[] bytes =
          new RmaRequest(RmaRequest.Kind.PUT, Operator.SUM, ElementType.INT, new AddressRuns(pairs))
              .encode();
      bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
      byte[] sent = random.nextInt(8) == 0 ? Arrays.copyOf(bytes, random.nextInt(40)) : bytes;
      try {
        RmaRequest order = RmaRequest.decode(sent);
        assertArrayEquals(sent, order.encode());
        assertEquals(
            order.runs().bytes(),
            memory.find(order.runs()).stream().mapToLong(MemorySegment::byteSize).sum());
        accepted++;
      } catch (Fault refused) {
        assertTrue(Set.of(ErrorClass.INTERN, ErrorClass.RMA_RANGE).contains(refused.errorClass()));
      }
    }
    assertTrue(accepted > 100 && accepted < 1900, accepted + " were accepted");
  }
}
