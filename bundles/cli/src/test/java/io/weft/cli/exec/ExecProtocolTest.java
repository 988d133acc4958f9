package io.weft.cli.exec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExecProtocolTest {
  /** Gives its bytes in pieces of at most that size. */
  private static ReadableByteChannel channel(byte[] bytes, int piece) {
    return Channels.newChannel(
        new ByteArrayInputStream(bytes) {
          @Override
          public synchronized int read(byte[] into, int offset, int length) {
            return super.read(into, offset, Math.min(length, piece));
          }

          @Override
          public synchronized int available() {
            return 0;
          }
        });
  }

  @Property(tries = 200, seed = "1")
  void aMessageSurvivesAnySplitAndIsNeverTakenWhenCutShort(
      @ForAll ExecMessage.Kind kind,
      @ForAll @IntRange(max = 2) int stream,
      @ForAll byte[] payload,
      @ForAll @IntRange(min = 1, max = 9) int piece)
      throws IOException {
    byte[] frame = new ExecMessage(kind, stream, payload).encode().array();
    byte[] cut = Arrays.copyOf(frame, Math.max(0, frame.length - piece));

    ExecMessage read = ExecMessage.read(channel(frame, piece));

    assertEquals(List.of(kind, stream), List.of(read.kind(), read.stream()));
    assertArrayEquals(payload, read.payload());
    assertThrows(EOFException.class, () -> ExecMessage.read(channel(cut, piece)));
  }

  @Property(tries = 30, seed = "2")
  void aRequestOfAnyLengthSurvives(
      @ForAll @IntRange(max = 200_000) int length, @ForAll @IntRange(max = 0xffff) int rows)
      throws IOException {
    byte[] command = new byte[length];
    Arrays.fill(command, (byte) (rows | 1));
    WindowSize window = new WindowSize(rows, 1, 2, 3);

    ExecRequest read =
        ExecRequest.decode(
            new ExecRequest(command, "me", Map.of("A", "b=c"), window, new byte[2]).encode());

    assertArrayEquals(command, read.command());
    assertEquals(
        List.of("me", Map.of("A", "b=c"), window),
        List.of(read.user(), read.variables(), read.window()));
  }

  @Test
  void anotherProtocolAndAZeroByteAreRefused() {
    byte[] zero =
        new ExecRequest(new byte[] {'a', 0, 'b'}, "", Map.of(), null, new byte[0]).encode();

    assertThrows(
        ProtocolException.class, () -> ExecMessage.read(channel("GET / HTTP".getBytes(UTF_8), 9)));
    assertThrows(ProtocolException.class, () -> ExecRequest.decode(zero));
  }

  private static String typed(String keys, int piece) throws IOException {
    return new String(
        Channels.newInputStream(new EscapeFilter(channel(keys.getBytes(UTF_8), piece)))
            .readAllBytes(),
        UTF_8);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 100})
  void theEscapeCountsOnlyAtTheStartOfALine(int piece) throws IOException {
    assertEquals("~/a~.\r~.\r~\r", typed("~/a~.\r~~.\r~\r", piece));
    assertThrows(LocalStreamException.class, () -> typed("ls\r~.", piece));
  }
}
