package io.weft.cli.exec;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.util.Arrays;
import java.util.Map;

/** Reads the messages of {@code weft exec}, and each payload as its receiver would. */
public final class ExecProbe {
  private ExecProbe() {}

  public static byte[] seed() {
    ExecRequest request =
        new ExecRequest(new byte[] {'w'}, "me", Map.of("A", "b"), WindowSize.DEFAULT, new byte[1]);
    ByteArrayOutputStream seed = new ByteArrayOutputStream();
    seed.writeBytes(new ExecMessage(ExecMessage.Kind.START, 0, request.encode()).encode().array());
    seed.writeBytes(ExecMessage.of(ExecMessage.Kind.CREDIT, 1, 9).encode().array());
    return seed.toByteArray();
  }

  public static void read(byte[] input) throws IOException {
    ByteArrayInputStream bytes = new ByteArrayInputStream(input);
    ReadableByteChannel channel = Channels.newChannel(bytes);
    while (bytes.available() > 0) {
      int start = input.length - bytes.available();
      ExecMessage message = ExecMessage.read(channel);
      assertArrayEquals(
          Arrays.copyOfRange(input, start, input.length - bytes.available()),
          message.encode().array());
      switch (message.kind()) {
        case START -> ExecRequest.decode(message.payload());
        case RESIZE -> WindowSize.decode(message.payload());
        case END, CREDIT, EXIT -> assertTrue(message.number(Long.MAX_VALUE) >= 0);
        default -> {}
      }
    }
  }
}
