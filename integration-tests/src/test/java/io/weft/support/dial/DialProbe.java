package io.weft.support.dial;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.weft.fuzz.Playback;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.util.Arrays;

/** Plays a listener to the dialler's side of the handshake. All of its secrets are zeros. */
public final class DialProbe {
  private static final int PROOF_BYTES = 16;
  private static final Setup SECRETS =
      (Setup)
          Proxy.newProxyInstance(
              Setup.class.getClassLoader(),
              new Class<?>[] {Setup.class},
              (_, _, _) -> new byte[2 * PROOF_BYTES]);

  private DialProbe() {}

  public static void read(byte[] input) throws IOException {
    DialHandshake handshake = new DialHandshake(SECRETS, false);
    Link link = handshake.begin(new Playback(input), Deadline.NONE);
    assertArrayEquals(new byte[PROOF_BYTES], Arrays.copyOf(input, PROOF_BYTES));
    handshake.confirm(link, InetAddress.getLoopbackAddress(), Deadline.NONE).close();
  }
}
