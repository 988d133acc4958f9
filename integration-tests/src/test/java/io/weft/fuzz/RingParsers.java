package io.weft.fuzz;

import io.weft.component.shm.RingProbe;
import io.weft.mpi.data.Fault;
import io.weft.support.fabric.PipeProbe;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** The indices and lengths that a peer writes into memory that this process reads. */
final class RingParsers {
  private RingParsers() {}

  static List<Parser> all() {
    ByteBuffer records = ByteBuffer.allocate(48).order(ByteOrder.nativeOrder());
    records.putLong(0, 3).putLong(16, (3L << 48) | (1L << 32) | 2000).putLong(32, -1);
    ByteBuffer positions =
        ByteBuffer.allocate(20).putLong(0).putChar('\7').putLong(16).putChar('z');
    Hidden.Call order = Hidden.method("mpi.window.RmaRequest", "decode", byte[].class);
    return List.of(
        new Parser("records", records.array(), RingProbe::read),
        new Parser("positions", positions.array(), RingProbe::write),
        new Parser(
            "slots", Parser.bytes("\0\0\5\0\0\0\0\20\0\0\2\0\0\0\1\0\0\1\0\0\0"), PipeProbe::read),
        new Parser(
            "window",
            new byte[19],
            input -> {
              try {
                order.with(input);
              } catch (Fault refusal) {
                throw new IOException(refusal);
              }
            }));
  }
}
