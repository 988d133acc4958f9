package io.weft.runtime.session;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.spi.Link;
import io.weft.spi.Paths;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PathMoveTest extends OnTwoSessions {
  private Connection connection;
  private Paths near;
  private Paths far;
  private Link nearLink;
  private Link farLink;

  /** Opens a stream on {@code driver}, and then lets only the preferred driver work. */
  private void openOn(ScriptedComponent driver) throws Exception {
    String stack = "mover/" + driver.descriptor().name();
    start("mover/first " + stack);
    first.fail();
    connection = connect();
    near = mover.initiatorPaths.get();
    far = mover.acceptorPaths.get();
    assertMovesTo(stack);
    connection.settled().get();
    first.work();
    driver.fail();
  }

  private void assertMovesTo(String stack) throws IOException {
    nearLink = near.next();
    farLink = far.next();
    assertEquals(1, nearLink.write(ByteBuffer.allocate(1)));
    assertEquals(1, farLink.read(ByteBuffer.allocate(8)));
    assertEquals(stack, connection.assembly());
  }

  @Test
  void aFailedPathIsReplacedAtOnce() throws Exception {
    openOn(second);

    near.report(nearLink, false);

    assertMovesTo("mover/first");
  }

  @Test
  void theAcceptorReportsAStallAndTheInitiatorRepairsIt() throws Exception {
    openOn(second);

    far.report(farLink, false);
    clock.awaitTimer(Duration.ofMillis(100));
    assertFalse(fromServer.types().contains("Stalled"));
    clock.advance(Duration.ofMillis(100));

    assertMovesTo("mover/first");
    assertTrue(fromServer.types().contains("Stalled"));
  }

  @Test
  void aRelayedStreamMovesToADirectPathAfterFiveSeconds() throws Exception {
    openOn(detour);

    clock.fireTimer(Duration.ofSeconds(5));

    assertMovesTo("mover/first");
  }

  @Test
  void aDirectPathThatWorksIsKept() throws Exception {
    openOn(second);

    clock.fireTimer(Duration.ofSeconds(5));
    clock.fireTimer(Duration.ofSeconds(10));
    clock.awaitTimer(Duration.ofSeconds(20));

    assertEquals(1, first.attempts.get());
    assertEquals("mover/second", connection.assembly());
  }

  @Test
  void theSearchEndsWhenThePeerHasLeft() throws Exception {
    openOn(second);
    fromCaller.close("the peer has left");
    toServer.control.markLeft();

    near.report(nearLink, false);

    assertEquals(
        "server.lyon has left the grid", assertThrows(IOException.class, near::next).getMessage());
  }
}
