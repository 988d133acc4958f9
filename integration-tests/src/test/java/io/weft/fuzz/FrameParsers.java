package io.weft.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.cli.exec.ExecProbe;
import io.weft.cli.vnet.VnetProbe;
import io.weft.component.lz4.Lz4Codec;
import io.weft.component.mux.MuxProbe;
import io.weft.component.parallel.ParallelProbe;
import io.weft.component.resume.ResumeProbe;
import io.weft.internal.framing.FrameReader;
import io.weft.mpi.p2p.RankProbe;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.support.compress.Codec;
import io.weft.support.compress.CompressingLink;
import io.weft.support.flow.Frames;
import io.weft.support.link.BlockingLink;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import net.jpountz.lz4.LZ4Factory;

/** The layers that cut a stream into frames. */
final class FrameParsers {
  private FrameParsers() {}

  static List<Parser> all() {
    Lz4Codec lz4 = new Lz4Codec(LZ4Factory.safeInstance());
    return List.of(
        new Parser(
            "messages",
            FrameReader.frame(new FieldWriter(1).text(1, "text").number(2, 3).toBytes()).array(),
            FrameParsers::messages),
        new Parser("mux", flow(1, 5, 1, 1, 9, 2, 1, 0, 4, 1, 0), MuxProbe::read),
        new Parser("resume", flow(0, 5, 1, 9, 1 << 20, 3, 5, 0, 2, 5, 0), ResumeProbe::read),
        new Parser("parallel", flow(0, 5, 1, 0, 1 << 21, 4, 0, 0, 2, 5, 0), ParallelProbe::read),
        new Parser("exec", ExecProbe.seed(), ExecProbe::read),
        new Parser("shim", VnetProbe.shimSeed(), VnetProbe::readShim),
        new Parser("direct", VnetProbe.directSeed(), VnetProbe::readDirect),
        new Parser("mpi", RankProbe.seed(), RankProbe::read),
        new Parser(
            "rosters",
            Parser.bytes("\0\0\0\0" + "\0\0\0\1\0\3a.b\0\1h\0\0\0\0\0\2".repeat(2)),
            RankProbe::readRosters),
        new Parser("compression", compressed(lz4), input -> decompress(lz4, input)));
  }

  /** Returns a data frame, and then one frame for each further three numbers. */
  private static byte[] flow(int first, int length, int... others) {
    ByteBuffer out = ByteBuffer.allocate(length + Frames.HEADER_BYTES * (1 + others.length / 3));
    Frames.put(out, Frames.DATA, first, length).put(new byte[length]);
    for (int at = 0; at < others.length; at += 3) {
      Frames.put(out, others[at], others[at + 1], others[at + 2]);
    }
    return out.array();
  }

  private static void messages(byte[] input) throws IOException {
    try (BlockingLink link = Playback.blocking(input)) {
      FrameReader reader = new FrameReader(link);
      for (int done = 0; done < input.length; ) {
        byte[] message = reader.read(Deadline.NONE);
        done += Integer.BYTES + message.length;
        Fields fields = Fields.parse(message);
        assertEquals(fields.has(fields.type()), !fields.all(fields.type()).isEmpty());
      }
    }
  }

  /** Returns a raw run, a block and the end. */
  private static byte[] compressed(Codec codec) {
    ByteBuffer block = ByteBuffer.allocate(codec.maxPackedBytes(200));
    int packed = codec.compress(ByteBuffer.allocate(200), 0, 200, block, 0);
    return ByteBuffer.allocate(19 + packed)
        .putInt(1 << 24 | 3)
        .put(Parser.bytes("raw"))
        .putInt(2 << 24 | packed)
        .putInt(200)
        .put(block.limit(packed))
        .putInt(3 << 24)
        .array();
  }

  private static void decompress(Codec codec, byte[] input) throws IOException {
    try (Link link = new CompressingLink(new Playback(input), codec)) {
      ByteBuffer dst = ByteBuffer.allocate(input.length % 2 == 0 ? 100 : 20_000);
      for (int count; (count = link.read(dst.clear())) >= 0; ) {
        assertEquals(count, dst.position());
      }
    }
  }
}
