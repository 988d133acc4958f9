package io.weft.corba;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class GridProfileTest {
  @Property(tries = 200, seed = "1")
  void anAddressSurvivesParsingCopyingAndTheWire(
      @ForAll @IntRange(max = 2) int minor,
      @ForAll @IntRange(max = 65_535) int port,
      @ForAll byte[] key) {
    GridProfile parsed = GridProfile.parse("iiop:1." + minor + "@a.lyon.weft:" + port);
    parsed.set_object_key(key);
    GridProfile read = GridProfile.read(parsed.clone().asTaggedProfile().profile_data);
    assertEquals("a.lyon.weft:" + port, read.toString());
    assertEquals(minor, read.version().minor);
    assertArrayEquals(key, read.get_object_key());
    assertEquals(parsed, read);
  }

  @Test
  void aVirtualAddressIsOnTheGrid() {
    GridProfile parsed = GridProfile.parse(":241.2.3.4:5");
    parsed.set_object_key(new byte[1]);
    assertEquals("241.2.3.4:5", GridProfile.read(parsed.asTaggedProfile().profile_data).toString());
    assertNull(GridProfile.parse(":239.2.3.4:5"));
    assertNull(GridProfile.parse(":255.2.3.4:5"));
  }

  @Test
  void otherHostsAreLeftToJacorb() {
    for (String address : List.of(":weft", ":a.weft.org:1", "iiop:[::1]:1", "rir:", "")) {
      assertNull(GridProfile.parse(address), address);
    }
  }

  @Test
  void aMalformedAddressOnTheGridIsRefused() {
    for (String address :
        List.of(
            ":a.b.weft:", ":a.b.weft:65536", ":a.b.weft:-1", ":2.0@a.b.weft", "ssliop:a.b.weft")) {
      assertThrows(IllegalArgumentException.class, () -> GridProfile.parse(address), address);
    }
  }
}
