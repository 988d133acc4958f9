package io.weft.support.wire;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.ProtocolException;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class FieldsTest {
  @Property(seed = "1", tries = 300)
  void fieldsReadBackInOrderPastUnknownOnes(
      @ForAll @Size(max = 5) List<byte[]> values, @ForAll long number) throws Exception {
    FieldWriter out = new FieldWriter(200);
    values.forEach(value -> out.bytes(255, value).text(99, "from a later version"));
    Fields in = Fields.parse(out.number(2, number).flag(3, true).flag(4, false).toBytes());

    assertEquals(200, in.type());
    assertArrayEquals(values.toArray(), in.all(255).toArray());
    assertEquals(number, in.number(2));
    assertTrue(in.has(3));
    assertFalse(in.has(4));
  }

  @Property(seed = "1", tries = 300)
  void aMessageCutInsideAFieldIsRefused(
      @ForAll @Size(max = 40) byte[] value, @ForAll @IntRange(max = 99) int cut) {
    byte[] whole = new FieldWriter(1).bytes(1, value).toBytes();
    byte[] part = Arrays.copyOf(whole, 2 + cut % (whole.length - 2));

    assertThrows(ProtocolException.class, () -> Fields.parse(part));
  }

  @Test
  void anEmptyMessageAndAMissingFieldAreRefused() throws Exception {
    Fields noFields = Fields.parse(new FieldWriter(1).toBytes());

    assertThrows(ProtocolException.class, () -> Fields.parse(new byte[0]));
    assertThrows(ProtocolException.class, () -> noFields.text(1));
  }
}
