package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.Connection;
import io.weft.Node;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.support.dial.Calls;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** The preferred driver takes long to start at the accepting end, as a native library can. */
class SlowStartTest extends OnOpenGrid {
  /** More than the 1 s of a wave and the 4 s in which a race settles, for control and then data. */
  private static final Duration TIME_TO_START = Duration.ofMillis(7500);

  @Test
  void aDriverThatIsSlowToStartStillGetsBothChannels() throws Exception {
    String rules = "<rule use='sluggish tls/tcp'/><rule channel='control' use='sluggish tls/tcp'/>";
    grid.join("first.lyon");
    TestComponents components = new TestComponents(grid);
    AtomicReference<Deadline> started = new AtomicReference<>(Deadline.NONE);
    components.register(
        Descriptor.Kind.DRIVER,
        "sluggish",
        (setup, deadline) -> {
          if (setup.initiator()) {
            return Calls.call(setup, deadline);
          }
          started.compareAndSet(Deadline.NONE, Deadline.after(TIME_TO_START));
          try {
            Thread.sleep(Duration.ofNanos(started.get().remainingNanos()));
          } catch (InterruptedException e) {
            throw new InterruptedIOException();
          }
          return Calls.answer(setup, deadline);
        });
    Node a = grid.join("a.lyon", rules);
    grid.join("b.lyon", rules);

    Connection connection = ping(a, "b");

    assertEquals("sluggish", connection.assembly(), connection.losers()::toString);
    assertEquals("sluggish", connection.settled().get().controlAssembly());
  }
}
