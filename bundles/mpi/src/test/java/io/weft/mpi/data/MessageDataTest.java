package io.weft.mpi.data;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class MessageDataTest {
  /** A datatype, and the place of each of an item's packed bytes. */
  private record Shape(TypeMap map, List<Integer> places) {}

  private static Shape shape(Random random, int depth) {
    if (depth == 0) {
      return random.nextInt(8) == 0
          ? new Shape(TypeMap.of(List.of()), List.of())
          : new Shape(TypeMap.of(ElementType.INT), List.of(0, 1, 2, 3));
    }
    List<TypeMap.Block> blocks = new ArrayList<>();
    List<Integer> once = new ArrayList<>();
    int end = 0;
    for (int i = random.nextInt(4); i >= 0; i--) {
      Shape part = shape(random, random.nextInt(depth));
      int start = end + 4 * random.nextInt(2);
      int count = random.nextInt(3);
      blocks.add(new TypeMap.Block(start, count, part.map));
      once.addAll(places(part.places, start, count, part.map.extent()));
      end = Math.max(start, once.isEmpty() ? 0 : once.getLast() + 1);
    }
    int repeats = 1 + random.nextInt(3);
    int stride = end + 4 * random.nextInt(2);
    return new Shape(TypeMap.of(blocks, repeats, stride), places(once, 0, repeats, stride));
  }

  private static List<Integer> places(List<Integer> once, int start, int count, long stride) {
    List<Integer> all = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      for (int place : once) {
        all.add((int) (start + i * stride + place));
      }
    }
    return all;
  }

  @Property(tries = 300, seed = "15")
  void piecesOfAnyLengthsPackAndUnpackTheBytesOfTheTypeMap(@ForAll long seed) {
    Random random = new Random(seed);
    Shape shape = shape(random, 3);
    int count = 1 + random.nextInt(3);
    List<Integer> places = places(shape.places, 4, count, shape.map.extent());
    byte[] items = new byte[places.isEmpty() ? 0 : places.getLast() + 1];
    random.nextBytes(items);
    byte[] expectedPacked = new byte[places.size()];
    byte[] expectedItems = new byte[items.length];
    for (int i = 0; i < places.size(); i++) {
      expectedPacked[i] = items[places.get(i)];
      expectedItems[places.get(i)] = items[places.get(i)];
    }

    byte[] packed = new byte[places.size()];
    byte[] unpacked = new byte[items.length];
    MessageData source = MessageData.of(items, 4, count, shape.map, false);
    MessageData target = MessageData.of(unpacked, 4, count, shape.map, true);
    for (int from = 0, length; from < packed.length; from += length) {
      length = Math.min(packed.length - from, 1 + random.nextInt(30));
      source.read(from, MemorySegment.ofArray(packed), from, length);
      target.write(from, MemorySegment.ofArray(packed), from, length);
    }

    assertArrayEquals(expectedPacked, packed);
    assertArrayEquals(expectedItems, unpacked);
  }
}
