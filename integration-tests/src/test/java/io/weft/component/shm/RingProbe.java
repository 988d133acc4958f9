package io.weft.component.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;

/** Plays the other process of a ring, which may write anything. */
public final class RingProbe {
  private static final int RING_BYTES = RecordLayout.RING_BYTES;
  private static final int POSITION_AT = 128;
  private static final ByteBuffer RING = ByteBuffer.allocateDirect(RING_BYTES);
  private static final ByteBuffer HEADER = ByteBuffer.allocateDirect(512);
  private static final ChunkFile CHUNKS =
      new ChunkFile(ByteBuffer.allocateDirect(ChunkFile.start(3)));

  /** Nobody ever sleeps, so it needs no socket. */
  private static final Doorbell SILENT = new Doorbell(null, HEADER, 8, 16);

  private RingProbe() {}

  /** Reads a ring that is filled with copies of the input. */
  public static void read(byte[] input) throws ProtocolException {
    byte[] unit = Arrays.copyOf(input, Math.clamp((input.length + 15) & -16, 16, RING_BYTES));
    for (int at = 0; at < RING_BYTES; at += unit.length) {
      RING.put(at, unit, 0, Math.min(unit.length, RING_BYTES - at));
    }
    RingReader reader = new RingReader(RING, HEADER, POSITION_AT, SILENT, CHUNKS);
    ByteBuffer dst = ByteBuffer.allocate(1000);
    for (int reads = 0, count;
        reads < 40 && (count = reader.read(dst.clear(), reads % 2 == 0)) > 0;
        reads++) {
      assertEquals(count, dst.position());
      // A length may change while its record is half read.
      RING.put(0, unit[reads % unit.length]);
    }
  }

  /** Writes to a ring whose reader claims positions: each of 8 bytes, then a length of 2. */
  public static void write(byte[] input) throws IOException {
    Path path = Files.createTempFile("chunks", "");
    try (ChunkBudget budget = new ChunkBudget(1 << 20, Duration.ofDays(1));
        ChunkAllocator chunks =
            new ChunkAllocator(CHUNKS, new RandomAccessFile(path.toFile(), "rw"), budget)) {
      ChunkWindow window = new ChunkWindow(chunks, ChunkFile.linkNumber(1), 0);
      write(input, new RingWriter(RING, HEADER, POSITION_AT, SILENT, window));
    } finally {
      Files.delete(path);
    }
  }

  private static void write(byte[] input, RingWriter writer) {
    ByteBuffer src = ByteBuffer.allocate(1 << 16);
    for (ByteBuffer steps = ByteBuffer.wrap(input); steps.remaining() >= 10; ) {
      RecordLayout.WORD.setVolatile(HEADER, POSITION_AT, steps.getLong());
      writer.hasRoom();
      assertEquals(writer.write(src.clear().limit(1 + steps.getChar())), src.position());
    }
    writer.end();
  }
}
