package io.weft.mpi.window;

import io.weft.mpi.data.TypeMap;
import java.util.Arrays;

/** Ranges of a window, as pairs of address and length in the order of the packed data. */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record AddressRuns(long[] pairs) {
  static final AddressRuns NONE = new AddressRuns(new long[0]);

  /** Returns the places of the first {@code bytes} of the items that start at an address. */
  static AddressRuns of(long address, TypeMap type, long bytes) {
    if (bytes == 0) {
      return NONE;
    }
    long[] pairs = type.runs(Math.ceilDiv(bytes, type.size()));
    int kept = 0;
    long left = bytes;
    for (int i = 0; i < pairs.length && left > 0; i += 2) {
      long start = address + pairs[i];
      long length = Math.min(left, pairs[i + 1]);
      left -= length;
      if (kept > 0 && pairs[kept - 2] + pairs[kept - 1] == start) {
        pairs[kept - 1] += length;
      } else {
        pairs[kept++] = start;
        pairs[kept++] = length;
      }
    }
    return new AddressRuns(Arrays.copyOf(pairs, kept));
  }

  int count() {
    return pairs.length / 2;
  }

  long address(int run) {
    return pairs[2 * run];
  }

  long length(int run) {
    return pairs[2 * run + 1];
  }

  long bytes() {
    long bytes = 0;
    for (int run = 0; run < count(); run++) {
      bytes += length(run);
    }
    return bytes;
  }
}
