package io.weft.support.fabric;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Optional;
import org.junit.jupiter.api.Test;

class LivenessTest {
  @Test
  void aPeerMayBeSilentForAWhileButNotForEver() {
    Liveness liveness = new Liveness();
    for (int messages = 1; messages <= 2; messages++) {
      for (int beat = 0; beat < 45; beat++) {
        assertEquals(Optional.empty(), liveness.beat(messages));
      }
    }
    assertEquals(Optional.of("the peer has been silent for 45 s"), liveness.beat(2));
  }

  @Test
  void aProcessIdCountsOnlyFromTheSameNamespace() throws Exception {
    Process process = new ProcessBuilder("cat").start();
    Liveness near = new Liveness();
    Liveness far = new Liveness();
    near.follow(Liveness.pidSpace(), process.pid());
    far.follow("another host", process.pid());
    assertEquals(Optional.empty(), near.beat(0));

    process.destroyForcibly().waitFor();

    assertEquals(Optional.of("the peer's process has died"), near.beat(0));
    assertEquals(Optional.empty(), far.beat(0));
  }
}
