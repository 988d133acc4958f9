package io.weft.mpi.data;

import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Where the elements of one item lie, in bytes from the item's origin. It is an immutable tree: a
 * list of blocks, repeated at a stride. Packed data is the elements in that order, with no gaps.
 */
public final class TypeMap {
  /** A marker with no data that fixes the lower bound of any type that holds it. */
  public static final TypeMap LOWER = new TypeMap(List.of(), 0, 0).bounded(0, 0, true, false);

  /** The same for the upper bound. */
  public static final TypeMap UPPER = new TypeMap(List.of(), 0, 0).bounded(0, 0, false, true);

  /** {@code count} items of {@code type}, the first with its origin at {@code displacement}. */
  public record Block(long displacement, long count, TypeMap type) {}

  private final List<Block> blocks;
  private final long repeats;
  private final long stride;

  /** Where each block starts in the packed form of one repeat. */
  private final long[] packedStarts;

  // Set while the map is being made.
  private @Nullable ElementType element;
  private long size;
  private long elements;
  private int alignment = 1;
  private TypeBounds bounds = new TypeBounds();
  private long extent;

  /** Whether one item's elements lie in order with no gap. */
  private boolean dense = true;

  private TypeMap(List<Block> blocks, long repeats, long stride) {
    this.blocks = blocks;
    this.repeats = repeats;
    this.stride = stride;
    this.packedStarts = new long[blocks.size()];
  }

  /** Returns the map of a predefined type. A pair is laid out as C would. */
  public static TypeMap of(ElementType element) {
    TypeMap map;
    if (element.isPair()) {
      int indexAt = Math.max(element.value.bytes(), element.index.bytes());
      map =
          of(List.of(new Block(0, 1, of(element.value)), new Block(indexAt, 1, of(element.index))));
    } else {
      map = new TypeMap(List.of(), 0, 0);
      map.size = element.bytes();
      map.extent = map.size;
      map.elements = 1;
      map.alignment = element.isComplex() ? element.bytes() / 2 : element.bytes();
      map.bounds = TypeBounds.ofData(map.size);
    }
    map.element = element;
    return map;
  }

  /** Returns the map of these blocks, in this order. */
  public static TypeMap of(List<Block> blocks) {
    return of(blocks, 1, 0);
  }

  /** Returns the map of {@code repeats} copies of these blocks, {@code stride} bytes apart. */
  public static TypeMap of(List<Block> blocks, long repeats, long stride) {
    Buffers.checkCount(repeats);
    blocks.forEach(block -> Buffers.checkCount(block.count));
    List<Block> used = blocks.stream().filter(block -> block.count > 0 && repeats > 0).toList();
    TypeMap map = new TypeMap(used, repeats, stride);
    try {
      map.measure();
    } catch (ArithmeticException e) {
      throw new Fault(ErrorClass.TYPE, "the datatype would span more than 2^63 bytes", e);
    }
    return map;
  }

  private void measure() {
    long sweep = Math.multiplyExact(repeats - 1, stride);
    long end = 0;
    for (int i = 0; i < blocks.size(); i++) {
      Block block = blocks.get(i);
      packedStarts[i] = size;
      TypeMap part = block.type;
      long span = Math.multiplyExact(block.count - 1, part.extent);
      bounds.include(
          part.bounds,
          Math.addExact(block.displacement, Math.addExact(Math.min(0, span), Math.min(0, sweep))),
          Math.addExact(block.displacement, Math.addExact(Math.max(0, span), Math.max(0, sweep))));
      if (part.size > 0) {
        long start = block.displacement + part.start();
        long bytes = Math.multiplyExact(block.count, part.size);
        dense &= part.isContiguous(block.count) && (size == 0 || start == end);
        element = size == 0 || element == part.element ? part.element : null;
        end = start + bytes;
        size = Math.addExact(size, bytes);
        elements += block.count * part.elements;
        alignment = Math.max(alignment, part.alignment);
      }
    }
    dense &= repeats <= 1 || size == 0 || stride == size;
    size = Math.multiplyExact(size, repeats);
    elements *= repeats;
    extent = bounds.extent(alignment);
  }

  /** Returns the same elements with other bounds. */
  public TypeMap resized(long lowerBound, long newExtent) {
    return of(List.of(new Block(0, 1, this))).bounded(lowerBound, newExtent, true, true);
  }

  private TypeMap bounded(long lowerBound, long newExtent, boolean lower, boolean upper) {
    bounds.fix(lowerBound, lowerBound + newExtent, lower, upper);
    extent = newExtent;
    return this;
  }

  /** Returns the packed bytes of one item. */
  public long size() {
    return size;
  }

  /** Returns the distance from one item's origin to the next one's. */
  public long extent() {
    return extent;
  }

  public long lowerBound() {
    return bounds.lower();
  }

  /** Returns where an item's lowest byte lies: the true lower bound. */
  public long start() {
    return bounds.start;
  }

  /** Returns the distance from an item's lowest byte to just past its highest. */
  public long trueExtent() {
    return bounds.end - bounds.start;
  }

  /** Returns where the lowest byte of {@code count} items lies, given at least one. */
  public long start(long count) {
    return bounds.start + Math.min(0, Math.multiplyExact(count - 1, extent));
  }

  /** Returns the place just past the highest byte of {@code count} items, given at least one. */
  public long end(long count) {
    return Math.addExact(bounds.end, Math.max(0, Math.multiplyExact(count - 1, extent)));
  }

  /** Returns the one kind of element that it holds, or null if it holds several or none. */
  public @Nullable ElementType element() {
    return element;
  }

  /** Tells whether {@code count} items are their own packed form, from {@link #start()} on. */
  public boolean isContiguous(long count) {
    return dense && (count <= 1 || extent == size);
  }

  /** Returns how many elements that many packed bytes hold, or -1 if they end inside one. */
  public long elementsIn(long bytes) {
    if (size == 0) {
      return 0;
    }
    long whole = bytes / size * elements;
    long rest = bytes % size;
    if (rest == 0 || blocks.isEmpty()) {
      return rest == 0 ? whole : -1;
    }
    whole += rest / (size / repeats) * (elements / repeats);
    rest %= size / repeats;
    for (Block block : blocks) {
      long taken = Math.min(rest, block.count * block.type.size);
      long found = block.type.elementsIn(taken);
      if (found < 0) {
        return -1;
      }
      whole += found;
      rest -= taken;
    }
    return whole;
  }

  /** Returns the packed bytes of the first {@code count} elements of a row of items. */
  public long bytesOf(long count) {
    if (elements == 0) {
      return 0;
    }
    long rest = count % elements;
    long bytes = count / elements * size;
    if (rest > 0) {
      bytes += rest / (elements / repeats) * (size / repeats);
      rest %= elements / repeats;
    }
    for (Block block : blocks) {
      long taken = Math.min(rest, block.count * block.type.elements);
      bytes += block.type.bytesOf(taken);
      rest -= taken;
    }
    return bytes;
  }

  /** Returns the bytes of {@code count} items, as pairs of place and length in packed order. */
  public long[] runs(long count) {
    LongStream.Builder runs = LongStream.builder();
    walk(0, count, 0, 0, count * size, (place, _, bytes) -> runs.add(place).add(bytes));
    return runs.build().toArray();
  }

  /** Receives bytes that are neighbours both in the items and in their packed form. */
  interface Run {
    void accept(long place, long packedAt, long bytes);
  }

  /**
   * Visits the runs of items, apart from their first {@code skip} packed bytes, until {@code
   * packedEnd}. Returns how far it got.
   */
  long walk(long origin, long count, long skip, long packedAt, long packedEnd, Run run) {
    if (size == 0 || isContiguous(count)) {
      long bytes = Math.min(count * size - skip, packedEnd - packedAt);
      if (bytes > 0) {
        run.accept(origin + start() + skip, packedAt, bytes);
      }
      return packedAt + bytes;
    }
    long item = 0;
    long repeat = 0;
    int i = 0;
    long skipInBlock = 0;
    if (skip > 0) {
      item = skip / size;
      repeat = skip % size / (size / repeats);
      long rest = skip % (size / repeats);
      int found = Arrays.binarySearch(packedStarts, rest);
      i = found >= 0 ? found : -found - 2;
      skipInBlock = rest - packedStarts[i];
    }
    long at = packedAt;
    for (; item < count && at < packedEnd; item++, repeat = 0) {
      for (; repeat < repeats && at < packedEnd; repeat++, i = 0) {
        long base = origin + item * extent + repeat * stride;
        for (; i < blocks.size() && at < packedEnd; i++, skipInBlock = 0) {
          Block block = blocks.get(i);
          at =
              block.type.walk(
                  base + block.displacement, block.count, skipInBlock, at, packedEnd, run);
        }
      }
    }
    return at;
  }
}
