package io.weft.it.channels;

import static io.weft.ConnectFailedException.Reason.NO_PATH;
import static io.weft.it.channels.OpenGrid.assertCarries;
import static io.weft.it.channels.OpenGrid.assertFails;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Attempt;
import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.it.WeftProcess;
import io.weft.spi.Trait;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Streams with {@code resume}, over a direct driver and a relayed one. */
class MovingTest extends OnOpenGrid {
  private static final String HIGH = "mux/resume/tls/high";
  private static final String LOW = "mux/resume/tls/low";
  private static final String RULE = "<rule use='" + HIGH + " " + LOW + "'/>";

  private FaultyDriver high;
  private FaultyDriver low;
  private Node a;
  private Node b;

  @BeforeEach
  void buildTheDrivers() throws IOException {
    grid.join("first.lyon");
    TestComponents components = new TestComponents(grid);
    high = new FaultyDriver(components, "high");
    low = new FaultyDriver(components, "low", Trait.NEEDS_ENCRYPTION);
    a = grid.join("a.lyon", RULE);
    b = grid.join("b.nice", RULE);
  }

  /**
   * Keeps the other driver out of the first race, which it would lead if this one took a second.
   */
  private Connection connectOverHigh(String service) throws IOException {
    low.closed = true;
    Connection connection = a.connect("b.nice", service);
    low.closed = false;
    return connection;
  }

  @Test
  void aStreamLeavesAPathThatBreaksAndComesBackUnderTraffic() throws Exception {
    Listener listener = b.listen("talk");
    Connection near = connectOverHigh("talk");
    Connection far = listener.accept();
    listener.close();
    assertEquals(HIGH, near.assembly());

    high.closed = true;
    high.cut();
    assertCarries(near, far);
    assertEquals(List.of(LOW, LOW), List.of(near.assembly(), far.assembly()));
    assertEquals(Optional.of(LOW), a.explain("b.nice", Node.PING_SERVICE).assembly());

    high.closed = false;
    while (!far.assembly().equals(HIGH)) {
      assertCarries(near, far);
      assertCarries(far, near);
      Thread.sleep(1);
    }
    long before = high.bytes.get();
    for (int i = 0; i < 100; i++) {
      assertCarries(near, far);
    }
    assertTrue(high.bytes.get() - before > 50_000);
    assertEquals(HIGH, near.settled().get().assembly());
  }

  @Test
  void aPathThatOpensAndDiesAgainAndAgainGivesWayToAWorseOne() throws Exception {
    high.bytesPerLink = 40_000;
    Connection connection = echoes(connectOverHigh(Node.PING_SERVICE));

    for (int i = 0; i < 200; i++) {
      echoes(connection);
    }

    assertEquals(LOW, connection.assembly());
    assertEquals(3, high.links());
  }

  @Test
  void aStallThatOnlyTheAcceptorCanSeeIsMended() throws Exception {
    Connection connection = echoes(connectOverHigh(Node.PING_SERVICE));

    high.silence();

    echoes(connection);
    assertEquals(2, high.links());
  }

  @Test
  void aStackThatTheUserGaveKeepsItsDriverAndFailsAfterThePatience() throws Exception {
    String brief = "<settings><resume patience='5s'/></settings>";
    Node c = grid.join("c.lyon", brief, "<rule use='resume/tls/high resume/tls/low'/>");
    Connection connection = ping(c, "first", "resume/tls/high");

    high.closed = true;
    high.cut();

    assertSays(
        assertThrows(IOException.class, () -> echoes(connection)),
        "out of reach for 5 s",
        "high: it is closed");
    assertEquals(0, low.links());
    connection.close();
    assertFalse(connection.delivered().get());
  }

  @Test
  void aPathThatTheAcceptorsRulesLackIsNeverUsed() throws Exception {
    grid.join("c.nice", "<rule use='" + LOW + "'/>");

    Connection connection = ping(a, "c.nice");
    low.cut();

    assertEquals(LOW, echoes(connection).assembly());
    assertEquals(List.of(0, 2), List.of(high.links(), low.links()));
  }

  @Test
  void aFailedConnectNamesEveryPath() {
    high.closed = true;
    low.closed = true;

    ConnectFailedException failure =
        assertFails(NO_PATH, () -> ping(a, "b.nice"), "high: it is closed", "low: it is closed");

    assertEquals(List.of(HIGH, LOW), failure.attempts().stream().map(Attempt::assembly).toList());
  }

  @Test
  void removingADriverMovesItsStreamsToAnother() throws Exception {
    Connection connection = echoes(connectOverHigh(Node.PING_SERVICE));

    high.registration.unregister();

    assertEquals(LOW, echoes(connection).assembly());
  }

  @Test
  void whatWasWrittenArrivesThoughThePathBreaksAsTheNodeCloses() throws Exception {
    Listener listener = b.listen("talk");
    Connection near = connectOverHigh("talk");
    Connection far = listener.accept();
    high.silence();

    near.outputStream().write(new byte[] {1, 2, 3});
    high.cut();
    near.close();
    a.close();

    assertTrue(near.delivered().get());

    assertArrayEquals(new byte[] {1, 2, 3}, far.inputStream().readAllBytes());
  }

  @Test
  void aKilledPeerIsKnownToBeGoneLongBeforeThePatienceEnds() throws Exception {
    Node c = grid.join("c.lyon");
    WeftProcess peer = grid.spawn("d.nice");
    Connection connection = ping(c, "d.nice", "mux/resume/tls/tcp");

    peer.signal("KILL");

    assertSays(assertThrows(IOException.class, connection.inputStream()::read), "d.nice has gone");
  }
}
