package io.weft.support.fabric;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Optional;
import org.junit.jupiter.api.Test;

class PeerLivenessTest {
  @Test
  void aPeerMayBeSilentForAWhileButNotForEver() {
    PeerLiveness liveness = new PeerLiveness();
    for (int messages = 1; messages <= 2; messages++) {
      for (int beat = 0; beat < 45; beat++) {
        assertEquals(Optional.empty(), liveness.check(messages));
      }
    }
    assertEquals(Optional.of("the peer has been silent for 45 s"), liveness.check(2));
  }

  @Test
  void aProcessIdCountsOnlyFromTheSameNamespace() throws Exception {
    Process process = new ProcessBuilder("cat").start();
    PeerLiveness near = new PeerLiveness();
    PeerLiveness far = new PeerLiveness();
    near.watchProcess(PeerLiveness.pidSpace(), process.pid());
    far.watchProcess("another host", process.pid());
    assertEquals(Optional.empty(), near.check(0));

    process.destroyForcibly().waitFor();

    assertEquals(Optional.of("the peer's process has died"), near.check(0));
    assertEquals(Optional.empty(), far.check(0));
  }
}
