package io.weft.cli.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.NodeName;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class PartMessageTest {
  private static final NodeName NODE = NodeName.parse("n1.lyon");
  private static final List<PartMessage> MESSAGES =
      List.of(
          new PartMessage.Hello("id", "n\u00e9", 4, List.of("/tmp", "/dev/shm")),
          new PartMessage.Welcome(NODE, true),
          new PartMessage.TimedOut(Duration.ofSeconds(3)),
          new PartMessage.MakeFolder("/tmp", "weft-1"),
          new PartMessage.AddHost(new JobHost(NODE, "CN=Alice,O=Lyon", 64)),
          new PartMessage.StartNetwork(),
          new PartMessage.StartExec(true),
          new PartMessage.Stop(),
          new PartMessage.Reply(""),
          new PartMessage.End(255, "why"));

  @Test
  void everyMessageComesBack() throws Exception {
    for (PartMessage message : MESSAGES) {
      assertEquals(message, PartMessage.decode(PartMessage.encode(message)));
    }
  }

  @Test
  void aStatusThatAShellWouldTakeForZeroIsRefused() {
    byte[] bytes = PartMessage.encode(new PartMessage.End(256, ""));
    assertThrows(ProtocolException.class, () -> PartMessage.decode(bytes));
  }

  @Property(seed = "1", tries = 2000)
  void aDamagedMessageIsAMessageOrAProtocolError(
      @ForAll @IntRange(max = 9) int which, @ForAll @IntRange(max = 99) int at, @ForAll byte value)
      throws ProtocolException {
    byte[] bytes = PartMessage.encode(MESSAGES.get(which));
    bytes[at % bytes.length] = value;
    PartMessage message;
    try {
      message = PartMessage.decode(bytes);
    } catch (ProtocolException refused) {
      return;
    }
    assertEquals(message, PartMessage.decode(PartMessage.encode(message)));
  }
}
