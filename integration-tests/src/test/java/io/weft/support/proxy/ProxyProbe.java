package io.weft.support.proxy;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.fuzz.Playback;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;

/** Plays a proxy to one of the drivers. */
public final class ProxyProbe {
  private ProxyProbe() {}

  public static void read(ProxyDriver driver, InetSocketAddress target, byte[] input)
      throws IOException {
    try (BlockingLink wire = Playback.blocking(input)) {
      driver.shakeHands(
          wire, target, Optional.of(new ProxyCredentials("me", "secret")), Deadline.NONE);
    } catch (IOException refusal) {
      assertEquals(Text.printable(refusal.getMessage()), refusal.getMessage());
      throw refusal;
    }
  }
}
