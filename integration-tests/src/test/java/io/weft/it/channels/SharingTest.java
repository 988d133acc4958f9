package io.weft.it.channels;

import static io.weft.ConnectFailedException.Reason.NO_PATH;
import static io.weft.ConnectFailedException.Reason.NO_SUCH_SERVICE;
import static io.weft.ConnectFailedException.Reason.REFUSED;
import static io.weft.it.channels.OpenGrid.assertFails;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Connections with {@code mux}. */
class SharingTest extends OnOpenGrid {
  private static final String RULE = "<rule use='mux/resume/tls/faulty'/>";

  private FaultyDriver faulty;
  private Node a;

  @BeforeEach
  void buildTheDriver() throws IOException {
    grid.join("first.lyon");
    faulty = new FaultyDriver(new TestComponents(grid), "faulty");
    a = grid.join("a.lyon", RULE);
  }

  @Test
  void connectionsThatStartTogetherShareOneLinkWhichOutlastsThem() throws Exception {
    grid.join("b.nice");

    for (var opening :
        Stream.generate(() -> a.connectAsync("b.nice", Node.PING_SERVICE, ConnectOptions.DEFAULTS))
            .limit(100)
            .toList()) {
      echoes(opening.get()).close();
    }
    grid.rendezvous.close();
    ping(a, "b.nice");

    assertEquals(1, faulty.links());
    assertTrue(faulty.bytes.get() > 2 * 101 * 1000);
  }

  @Test
  void aStalledStreamHoldsUpNoOther() throws Exception {
    grid.join("b.nice").listen("deaf");
    Connection stalled = a.connect("b.nice", "deaf");
    stalled.setWriteTimeout(Duration.ofMillis(200));
    ByteBuffer flood = ByteBuffer.allocate(8 << 20);

    assertThrows(SocketTimeoutException.class, () -> stalled.write(flood));

    ping(a, "b.nice");
    assertEquals(1, faulty.links());
    assertTrue(flood.position() <= 256 * 1024, "a stream that is not read gains no window");
  }

  @Test
  void eachConnectionIsCheckedThoughTheLinkIsOpen() throws Exception {
    grid.join("b.nice", "<allow service='secret' peer='*.nice'/>").listen("secret");
    ping(a, "b.nice");

    assertFails(REFUSED, () -> a.connect("b.nice", "secret"), "does not allow a.lyon");
    assertFails(NO_SUCH_SERVICE, () -> a.connect("b.nice", "absent"));

    ping(a, "b.nice");
    assertEquals(1, faulty.links());
  }

  @Test
  void aServiceWithARuleOfItsOwnAtTheAcceptorGetsALinkOfItsOwn() throws Exception {
    Listener files =
        grid.join("b.nice", "<rule service='files' use='mux/resume/tls/faulty'/>").listen("files");
    ping(a, "b.nice");

    for (int i = 0; i < 2; i++) {
      OpenGrid.assertCarries(a.connect("b.nice", "files"), files.accept());
    }

    ping(a, "b.nice");
    assertEquals(2, faulty.links());
  }

  @Test
  void pastTheMemoryCapAConnectIsRefusedAndTheOthersGoOn() throws Exception {
    Listener idle = grid.join("b.nice", "<settings><mux memory='1m'/></settings>").listen("idle");
    List<Connection> open = new ArrayList<>(List.of(ping(a, "b.nice")));
    // A ticket's three quarters of the memory, in the smallest windows.
    for (int i = 1; i < 768 / 4; i++) {
      open.add(a.connect("b.nice", "idle"));
      open.add(idle.accept());
    }

    assertFails(NO_PATH, () -> ping(a, "b.nice"), "b.nice says", "1024 KiB", "<mux memory>");

    echoes(open.getFirst());
  }

  @Test
  void withoutResumeALostLinkFailsItsStreamsAndTheNextConnectOpensAnother() throws Exception {
    grid.join("b.nice");
    Connection connection = ping(a, "b.nice", "mux/tls/faulty");

    faulty.cut();

    assertThrows(IOException.class, () -> echoes(connection));
    ping(a, "b.nice", "mux/tls/faulty");
    assertEquals(2, faulty.links());
  }

  @Test
  void anEarlyConnectionOutlastsItsControlChannel() throws Exception {
    FaultyDriver control = new FaultyDriver(new TestComponents(grid), "signals");
    String rules = "<rule channel='control' use='tls/signals tls/tcp'/>" + RULE;
    Node c = grid.join("c.lyon", rules);
    grid.join("b.nice", rules);
    assertEquals("tls/signals", ping(c, "b.nice").settled().get().controlAssembly());
    ping(c, "b.nice"); // Only the result of a settled race is repeated early.
    faulty.silence();
    Connection early =
        c.connectEarly("b.nice", Node.PING_SERVICE, ConnectOptions.DEFAULTS)
            .orElseThrow()
            .connection();

    control.registration.unregister();
    faulty.cut();

    echoes(early);
    assertEquals(2, faulty.links());
  }

  @Test
  void anEarlyConnectionFailsWithTheReasonIfItsLinkMovesToAnUnencryptedPath() throws Exception {
    FaultyDriver plain = new FaultyDriver(new TestComponents(grid), "plain");
    plain.closed = true;
    String rule = "<rule use='mux/resume/tls/faulty mux/resume/plain'/>";
    Node c = grid.join("c.lyon", rule);
    grid.join("b.lyon", rule);
    Connection open = ping(c, "b.lyon");
    faulty.silence();
    Connection early =
        c.connectEarly("b.lyon", Node.PING_SERVICE, ConnectOptions.DEFAULTS)
            .orElseThrow()
            .connection();

    plain.closed = false;
    faulty.closed = true;
    faulty.cut();

    assertSays(assertThrows(IOException.class, early.inputStream()::read), "not encrypted");
    assertEquals("mux/resume/plain", echoes(open).assembly());
  }

  @Test
  void aStackThatCannotWorkIsRefused() {
    assertSays(
        assertThrows(
            IOException.class,
            () -> grid.join("b.nice", "<rule channel='control' use='resume/tls/tcp'/>")),
        "resume is for data connections");
    assertFails(NO_PATH, () -> ping(a, "first", "mux/mux/tcp"), "only one layer can share");
    assertFails(
        NO_PATH, () -> ping(a, "first", "parallel/tls/parallel/tcp"), "only one layer can stripe");
  }
}
