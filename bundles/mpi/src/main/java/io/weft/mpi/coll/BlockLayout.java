package io.weft.mpi.coll;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.TypeMap;
import io.weft.mpi.spi.Region;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How blocks of items become regions. If each block is its own packed form, the regions are where
 * the blocks are, and nothing need be copied. Otherwise they are packed one after the other.
 */
final class BlockLayout {
  /** Up to this size a packed copy is worth its memory, since each message is then a plain copy. */
  private static final long MAX_COPY_BYTES = 4 << 20;

  private final TypeMap.Block[] blocks;
  private final Region[] regions;
  private final boolean contiguous;

  /** Where region offset 0 is, from the origin, if they are contiguous. */
  private final long base;

  private final long bytes;

  /** All blocks as one item, if they are packed a piece at a time. */
  private final @Nullable TypeMap piecewise;

  BlockLayout(Region.Area area, List<TypeMap.Block> blocks) {
    this.blocks = blocks.toArray(TypeMap.Block[]::new);
    List<TypeMap.Block> filled = blocks.stream().filter(block -> bytes(block) > 0).toList();
    contiguous = filled.stream().allMatch(block -> block.type().isContiguous(block.count()));
    base = filled.stream().mapToLong(BlockLayout::start).min().orElse(0);
    regions = new Region[blocks.size()];
    long end = 0;
    for (int i = 0; i < regions.length; i++) {
      long length = bytes(this.blocks[i]);
      regions[i] =
          new Region(area, contiguous && length > 0 ? start(this.blocks[i]) - base : end, length);
      end = Math.max(end, regions[i].end());
    }
    bytes = end;
    piecewise = !contiguous && bytes > MAX_COPY_BYTES ? TypeMap.of(filled) : null;
  }

  List<Region> regions() {
    return List.of(regions);
  }

  /** Returns where the last region ends. */
  long bytes() {
    return bytes;
  }

  long base() {
    return base;
  }

  @Nullable TypeMap piecewise() {
    return piecewise;
  }

  void check(@Nullable Object buffer, long origin, boolean written) {
    for (TypeMap.Block block : blocks) {
      if (written) {
        Buffers.checkWritable(buffer, origin + block.displacement(), block.count(), block.type());
      } else {
        Buffers.check(buffer, origin + block.displacement(), block.count(), block.type());
      }
    }
  }

  /** Says whether the regions can lie in that buffer itself. */
  boolean fitsIn(@Nullable Object buffer) {
    return contiguous && !(buffer instanceof boolean[]);
  }

  void pack(@Nullable Object buffer, long origin, MemorySegment packed) {
    for (int i = 0; i < blocks.length; i++) {
      TypeMap.Block block = blocks[i];
      Buffers.pack(
          buffer,
          origin + block.displacement(),
          block.count(),
          block.type(),
          packed,
          regions[i].offset());
    }
  }

  void unpack(MemorySegment packed, @Nullable Object buffer, long origin) {
    for (int i = 0; i < blocks.length; i++) {
      Region region = regions[i];
      Buffers.unpack(
          packed,
          region.offset(),
          region.length(),
          buffer,
          origin + blocks[i].displacement(),
          blocks[i].type());
    }
  }

  private static long start(TypeMap.Block block) {
    return block.displacement() + block.type().start();
  }

  private static long bytes(TypeMap.Block block) {
    return Math.multiplyExact(block.count(), block.type().size());
  }
}
