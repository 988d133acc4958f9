package io.weft.support.flow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class InboxTest {
  private final Inbox inbox = new Inbox(100, window -> window);

  @Test
  void aSenderCannotExceedItsCredit() throws IOException {
    inbox.put(ByteBuffer.allocate(100));

    assertThrows(ProtocolException.class, () -> inbox.put(ByteBuffer.allocate(1)));
    assertThrows(ProtocolException.class, () -> inbox.takeBack(1));
  }

  @Test
  void theWindowGrowsOnlyOnceItHasHeldUpBothEnds() throws IOException {
    inbox.put(ByteBuffer.allocate(100));
    inbox.press();
    assertEquals(0, inbox.grant(), "a stalled reader gains nothing");
    inbox.read(ByteBuffer.allocate(50));
    assertEquals(50, inbox.grant(), "nor does a slow one");

    inbox.read(ByteBuffer.allocate(50));

    assertEquals(150, inbox.grant());
    assertEquals(200, inbox.shut());
  }

  @Test
  void whatArrivedBeforeAFailureIsReadAndTheEndIsNotClean() throws IOException {
    inbox.put(ByteBuffer.allocate(3));
    inbox.fail("cut");

    assertEquals(3, inbox.read(ByteBuffer.allocate(9)));
    assertThrows(IOException.class, () -> inbox.read(ByteBuffer.allocate(9)));
  }
}
