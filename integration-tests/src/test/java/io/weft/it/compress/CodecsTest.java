package io.weft.it.compress;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.component.lz4.Lz4Codec;
import io.weft.spi.Attribute;
import io.weft.spi.Link;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import net.jpountz.lz4.LZ4Factory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CodecsTest {
  private final Random random = new Random(1);

  private static byte[] block(byte[] packed, int claimedBytes) {
    return ByteBuffer.allocate(12 + packed.length)
        .putInt(2 << 24 | packed.length)
        .putInt(claimedBytes)
        .put(packed)
        .putInt(3 << 24)
        .array();
  }

  private static byte[] decode(Filter filter, byte[] wire) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Streams.drain(filter.over(Pipe.endingAfter(wire)), 100_000, out);
    return out.toByteArray();
  }

  /** Fails, and has changed nothing beyond the bytes that the block claims. */
  private static void assertRefused(Filter filter, byte[] packed, int claimedBytes)
      throws IOException {
    Link reader = filter.over(Pipe.endingAfter(block(packed, claimedBytes)));
    ByteBuffer dst = ByteBuffer.allocate(1 << 17);

    IOException e = assertThrows(IOException.class, () -> reader.read(dst));

    String start = "the " + filter.descriptor().name() + " stream is corrupt: a block ";
    assertTrue(e.getMessage().startsWith(start), e.getMessage());
    assertEquals(0, dst.position());
    assertEquals(ByteBuffer.allocate(dst.capacity() - claimedBytes), dst.position(claimedBytes));
  }

  /** Each is 32 times the letter a: for zstd a frame header and one run-length block. */
  @ParameterizedTest
  @CsvSource({"ZSTD, 000003010061", "DEFLATE, 4b4cc40f00"})
  void readsTheDocumentedBlocks(Filter filter, String packed) throws IOException {
    byte[] wire = block(HexFormat.of().parseHex(packed), 32);

    assertEquals("a".repeat(32), new String(decode(filter, wire), US_ASCII));
  }

  @ParameterizedTest
  @EnumSource
  void aBlockMustGiveExactlyWhatItClaims(Filter filter) throws IOException {
    byte[] wire = Streams.encode(filter::over, Streams.text(60_000, random), 60_000);
    byte[] packed = Arrays.copyOfRange(wire, 8, wire.length - 4);
    assertEquals(60_000, decode(filter, block(packed, 60_000)).length);

    assertRefused(filter, packed, 30_000);
    assertRefused(filter, packed, 59_999);
    assertRefused(filter, packed, 60_001);
    assertRefused(filter, Arrays.copyOf(packed, packed.length - 1), 60_000);
    assertRefused(filter, Arrays.copyOf(packed, packed.length + 1), 60_000);
  }

  @ParameterizedTest
  @CsvSource({"LZ4, 262144", "ZSTD, 1048576", "DEFLATE, 1048576"})
  void noRunIsLongerThanItsFormatAllows(Filter filter, int longest) throws IOException {
    byte[] noise = Streams.noise(5 << 20, random);
    assertArrayEquals(noise, decode(filter, Streams.encode(filter::over, noise, noise.length)));
    ByteBuffer wire = ByteBuffer.allocate(longest + 8).putInt(1 << 24 | longest);
    assertEquals(longest, decode(filter, wire.putInt(longest + 4, 3 << 24).array()).length);

    wire.putInt(0, 1 << 24 | (longest + 1));

    assertThrows(ProtocolException.class, () -> decode(filter, wire.array()));
  }

  @Test
  void lz4KeepsNoUnpackedLibraryThatAKillWouldLeave() throws IOException {
    assertEquals("lz4", new Lz4Codec(LZ4Factory.nativeInstance()).name());

    assertEquals(
        List.of(true),
        Files.readAllLines(Path.of("/proc/self/maps")).stream()
            .filter(line -> line.contains("/liblz4-java-"))
            .map(line -> line.endsWith("(deleted)"))
            .distinct()
            .toList());
  }

  @Test
  void aZstdBlockThatWouldGiveAGigabyteIsRefused() throws IOException {
    // It asks for a window of 1 GiB too. Each part repeats one byte 128 Ki times.
    String frame = "00a0" + "02001061".repeat(8191) + "03001061";

    assertRefused(Filter.ZSTD, HexFormat.of().parseHex(frame), 65_536);
  }

  @Test
  void aDeflateBlockThatWouldGiveMegabytesIsRefused() throws IOException {
    byte[] ones = new byte[16 << 20];
    Arrays.fill(ones, (byte) 1);
    byte[] packed = new byte[60_000];
    try (Deflater deflater = new Deflater(6, true)) {
      deflater.setInput(ones);
      deflater.finish();
      assertRefused(Filter.DEFLATE, Arrays.copyOf(packed, deflater.deflate(packed)), 65_536);
    }
  }

  @ParameterizedTest
  @CsvSource({"ZSTD, 19", "DEFLATE, 9"})
  void theHighestLevelPacksTighterAndNoHigherIsTaken(Filter filter, int top) throws IOException {
    byte[] text = Streams.text(70_000, random);
    int[] sizes = new int[3];
    for (int i = 0; i < sizes.length; i++) {
      Map<String, String> level = Map.of("level", i == 1 ? "" + top : "1");
      byte[] wire = Streams.encode(pipe -> filter.over(pipe, level), text, text.length);
      assertArrayEquals(text, decode(filter, wire));
      sizes[i] = wire.length;
    }

    assertTrue(sizes[1] < sizes[0], Arrays.toString(sizes));
    assertEquals(sizes[0], sizes[2], "a level does not outlast its link");
    Attribute level = filter.descriptor().attributes().getFirst();
    assertEquals(
        List.of("auto", "" + top),
        Stream.of("auto", "" + top, "" + (top + 1), "0", "-1", "fast", "")
            .filter(level::accepts)
            .toList());
  }

  /** The pauses have a least length, and load only adds to them. */
  @ParameterizedTest
  @EnumSource(names = {"ZSTD", "DEFLATE"})
  void autoStopsOnALinkThatIsNeverFullAndStartsAgainOnASlowOne(Filter filter) throws Exception {
    Pipe pipe = new Pipe();
    Link link = filter.over(pipe, Map.of("level", "auto"));
    byte[] text = Streams.text(4000, random);
    int messages = 0;
    for (; shrinks(link, pipe, text); messages++) {
      assertTrue(messages < 100_000, "it never backed off");
    }
    assertTrue(messages > 0, "it starts by compressing");

    for (int pauses = 0; !shrinks(link, pipe, text); pauses++, messages += 2) {
      assertTrue(pauses < 100, "it never came back");
      pipe.amount = () -> 0;
      link.write(ByteBuffer.wrap(text));
      Thread.sleep(10);
      pipe.amount = () -> Integer.MAX_VALUE;
      assertTrue(link.flush());
    }

    link.closeWrite();
    assertTrue(link.flush());
    assertEquals((messages + 2) * text.length, decode(filter, pipe.wire()).length);
  }

  private static boolean shrinks(Link link, Pipe pipe, byte[] text) throws IOException {
    int before = pipe.written;
    Streams.writeAll(link, ByteBuffer.wrap(text));
    return pipe.written - before < text.length;
  }
}
