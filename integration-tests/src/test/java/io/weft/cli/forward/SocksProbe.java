package io.weft.cli.forward;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.fuzz.Playback;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** Plays a caller of {@code weft proxy}. */
public final class SocksProbe {
  private SocksProbe() {}

  public static void read(byte[] input) throws IOException {
    try (BlockingLink wire = Playback.blocking(input)) {
      SocksServerCodec.Input in =
          count -> {
            ByteBuffer bytes = ByteBuffer.allocate(count);
            wire.readFully(bytes, Deadline.NONE);
            return bytes.array();
          };
      if (SocksServerCodec.read(in, _ -> {}) instanceof SocksServerCodec.Refused refused) {
        assertEquals(Text.printable(refused.reason()), refused.reason());
        throw new ProtocolException(refused.reason());
      }
    }
  }
}
